package cage.itest.contract.files;

import cage.api.Changes;
import cage.api.OutputFiles;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.itest.model.ModelBase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.Before;

/** A project with secrets and hooks, which a sandbox has at {@code /w}, its working directory. */
public abstract class CoveredPathsBase extends ModelBase {
    Path project;

    @Before
    public void makeProject() throws Exception {
        project = scratch.resolve("p");
        onHost("mkdir -p p/conf/keys p/.git/hooks; cd p; echo secret >.env; echo secret >conf/keys/id;"
                + " echo plain >conf/plain; echo hook >.git/hooks/pre-push");

        // The scratch folder may be in memory.
        Path layers = Files.createTempDirectory(Path.of("/var/tmp"), "cage-itest");
        System.setProperty("cage.layer.dir", layers.toString());
        closing(() -> {
            System.clearProperty("cage.layer.dir");
            OutputFiles.delete(layers);
        });
    }

    SandboxPolicy.Builder readOnly() {
        return SandboxPolicy.builder().readOnly(project, "/w").directory("/w");
    }

    SandboxPolicy.Builder writable() {
        return SandboxPolicy.builder().writable(project, "/w").directory("/w");
    }

    SandboxPolicy.Builder copyOnWrite() {
        return SandboxPolicy.builder().copyOnWrite(project, "/w").directory("/w");
    }

    /** Runs a script, applies what it changed, and returns its output whether it succeeded or not. */
    String attempt(SandboxPolicy.Builder policy, String script) throws Exception {
        RunResult result = run(policy.build(), script);
        if (result.changes().isPresent()) {
            try (Changes changes = result.changes().get()) {
                changes.trust(change -> true);
                changes.apply();
            }
        }
        return result.stdoutText().strip();
    }

    List<String> changesOf(RunResult result) throws IOException {
        return closing(result.changes().orElseThrow()).list().stream()
                .map(Object::toString)
                .toList();
    }

    /** Returns every name in the project, with its type, mode and size. */
    String snapshot() throws Exception {
        return onHost("cd p; find . -type d -printf '%p %M\\n' -o -printf '%p %M %s\\n' | sort");
    }
}
