package cage.itest.contract.copyonwrite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Change;
import cage.api.ChangeStore;
import cage.api.Changes;
import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import java.io.IOException;
import java.io.InputStream;
import java.util.Collection;
import java.util.List;
import javax.inject.Inject;

/** A workspace on the small host folder, and the steps that an agent takes in it. */
public abstract class WorkspaceBase extends CopyOnWriteBase {
    static final String NAME = "work";

    /** Prints all that a rollback brings back. */
    private static final String DESCRIBE = """
            find . -type d -printf '%p folder %m %U\\n' -o -type l -printf '%p link %l\\n' \
                -o -type f -printf '%p file %m %U %s %T@\\n' | LC_ALL=C sort
            find . -type f -readable -exec cksum {} + | LC_ALL=C sort""";

    @Inject
    ChangeStore store;

    SandboxPolicy.Builder policy() {
        return SandboxPolicy.builder()
                .copyOnWrite(host, "/w")
                .directory("/w")
                .keepChanges(NAME)
                .stopWithCaller(true);
    }

    SandboxProcess open() throws Exception {
        return closing(launcher.open(policy().build()));
    }

    Changes workspace() throws Exception {
        return closing(store.open(NAME));
    }

    /** Runs a step in a sandbox of its own. */
    String step(String script) throws Exception {
        return outputOf(launcher.run(policy().build(), Command.of("sh", "-ec", script)));
    }

    /** Runs a step in a sandbox, or with null in one of its own. */
    String step(SandboxProcess sandbox, String script) throws Exception {
        return sandbox == null ? step(script) : outputOf(sandbox.run(Command.of("sh", "-ec", script)));
    }

    String view(SandboxProcess sandbox) throws Exception {
        return step(sandbox, "{ " + DESCRIBE + "; } 2>/dev/null || true");
    }

    static List<String> names(Collection<Change> changes) {
        return changes.stream().map(Change::toString).toList();
    }

    static String text(InputStream content) throws IOException {
        try (content) {
            return new String(content.readAllBytes(), UTF_8);
        }
    }

    private static String outputOf(RunResult result) {
        assertThat(result.outcome().succeeded())
                .as(result + ": " + result.stderrText())
                .isTrue();
        return result.stdoutText();
    }
}
