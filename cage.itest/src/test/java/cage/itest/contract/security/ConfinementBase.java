package cage.itest.contract.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.itest.harness.ContractBase;
import cage.itest.harness.Probes;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs the {@code attempt-*} probes inside a sandbox, and outside as the control. */
public abstract class ConfinementBase extends ContractBase {
    protected static final String DONE = "done";
    protected static final boolean X86 = System.getProperty("os.arch").equals("amd64");

    /** A probe's command line: the probe is at the same path inside and outside. */
    record Attempt(Path probe, List<String> arguments) {
        /** Takes words such as {@code "call socket 40,1,0"}, the first of which names the probe. */
        static Attempt of(String words) throws Exception {
            List<String> all = List.of(words.split(" "));
            return new Attempt(Probes.compile("attempt-" + all.get(0)), all.subList(1, all.size()));
        }

        List<String> commandLine() {
            List<String> line = new ArrayList<>(List.of(probe.toString()));
            line.addAll(arguments);
            return line;
        }

        SandboxPolicy visibleIn(SandboxPolicy.Builder policy) {
            return policy.build().toBuilder().readOnly(probe, probe.toString()).build();
        }
    }

    protected static SandboxPolicy.Builder policy() {
        return SandboxPolicy.builder();
    }

    protected SandboxPolicy.Builder inScratch() {
        return policy().writable(scratch).directory(scratch.toString());
    }

    protected RunResult run(SandboxPolicy.Builder policy, String words) throws Exception {
        Attempt attempt = Attempt.of(words);
        return launcher.run(attempt.visibleIn(policy), Command.of(attempt.commandLine()));
    }

    /** Returns "done" or the name of the error. */
    protected String inside(SandboxPolicy.Builder policy, String words) throws Exception {
        RunResult result = run(policy, words);
        assertThat(result.outcome().succeeded())
                .as("%s: %s %s", words, result.outcome(), result.stderrText())
                .isTrue();
        return result.stdoutText().strip();
    }

    protected String outside(String words) throws Exception {
        return output(new ProcessBuilder(Attempt.of(words).commandLine()));
    }

    /** Runs a plain process in the scratch folder, and returns what it printed. */
    String output(ProcessBuilder builder) throws Exception {
        Process process = spawn(builder.directory(scratch.toFile()).redirectError(ProcessBuilder.Redirect.INHERIT));
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        process.waitFor();
        return output.strip();
    }

    /** Skips a test whose control fails, because this host already denies the action. */
    protected void assumeTheHostAllows(String words) throws Exception {
        String result = outside(words);
        assumeTrue("this host answers " + result + " to " + words, result.equals(DONE));
    }
}
