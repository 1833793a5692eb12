package cage.itest.contract.deployment;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Outcome;
import cage.api.RunResult;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.ModelBase;
import java.lang.reflect.Proxy;
import java.util.List;
import org.junit.Test;

/** Code that uses cage can be written and tested on any system. */
public class OtherSystemContract extends ModelBase {
    @Test
    public void aLaunchOffLinuxIsUnavailableAndTouchesNothingNative() throws Exception {
        Caller caller = caller(List.of(), List.of("-Dos.name=Mac OS X"));

        for (String verb : List.of("run", "start")) {
            assertThat(caller.ask(verb, "rw=/Users/me=/d env=A=b", "true"))
                    .startsWith("SandboxUnavailableException")
                    .contains("Linux", "Mac OS X");
        }
        assertThat(caller.jvm().children()).isEmpty();
        assertThat(caller.jvm().file("maps")).contains("libjvm").doesNotContain("jffi", "cage-spawn");
    }

    @Test
    public void aLauncherCanBeFakedWithTheApiAlone() throws Exception {
        List<String> command =
                ChildJvm.onJars(Run.jar("cage.api").toString(), List.of("-Dos.name=Mac OS X"), Fake.class);

        assertThat(spawn(new ProcessBuilder(command).redirectErrorStream(true)).getInputStream())
                .hasContent("exit 3 [pdftotext]");
    }

    /** A user's test. */
    public static final class Fake {
        private Fake() {}

        public static void main(String[] arguments) throws Exception {
            SandboxLauncher fake = (SandboxLauncher) Proxy.newProxyInstance(
                    Fake.class.getClassLoader(),
                    new Class<?>[] {SandboxLauncher.class},
                    (proxy, method, given) -> RunResult.builder(
                                    Outcome.builder().exitCode(3).build())
                            .stdout(((Command) given[1]).arguments().toString().getBytes(UTF_8))
                            .build());

            RunResult result = fake.run(SandboxPolicy.defaults(), Command.of("pdftotext"));

            System.out.println(result.outcome() + " " + result.stdoutText());
        }
    }
}
