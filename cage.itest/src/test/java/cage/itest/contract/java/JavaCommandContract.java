package cage.itest.contract.java;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.JavaCommand;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.itest.harness.ContractBase;
import cage.itest.harness.Run;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.Test;

/** A main class in a sandbox, for a caller in an OSGi bundle. IsolatedClassTest has the other kinds of caller. */
public class JavaCommandContract extends ContractBase {
    public static final class Hello {
        public static void main(String[] arguments) {
            System.out.print(arguments[0] + " " + ProcessHandle.current().pid() + " " + Runtime.version());
        }
    }

    @Test
    public void aClassOfABundleIsRefusedAndTheRemedyWorks() throws Exception {
        assertThatThrownBy(() -> JavaCommand.of(Hello.class))
                .isInstanceOf(SandboxException.class)
                .hasMessageContainingAll("OSGi bundle", "JavaCommand.builder(mainClass, classPath)");

        JavaCommand hello = JavaCommand.builder(
                        Hello.class.getName(), List.of(Run.stage().resolve("classes")))
                .build();
        RunResult result = launcher.run(
                hello.addTo(SandboxPolicy.defaults()), hello.command("ż").build());

        assertThat(result.stdoutText() + result.stderrText())
                .matches("ż " + (Run.isLandlock() ? "\\d+ " : "2 ")
                        + Pattern.quote(Runtime.version().toString()));
    }
}
