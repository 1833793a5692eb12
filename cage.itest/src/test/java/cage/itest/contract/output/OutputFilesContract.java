package cage.itest.contract.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.OutputFiles;
import cage.api.SandboxPolicy;
import cage.itest.harness.ContractBase;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.Test;

/** Collecting what a real command left. */
public class OutputFilesContract extends ContractBase {
    @Test
    public void linksAndFifosAreNotReadAndAllCanBeDeleted() throws Exception {
        Path secret = Files.writeString(scratch.resolve("secret"), "secret");
        Path out = Files.createDirectory(scratch.resolve("out"));
        SandboxPolicy policy = SandboxPolicy.builder()
                .writable(handOver(out))
                .directory(out.toString())
                .build();

        launcher.run(
                policy, Command.of("sh", "-ec", "printf ok >result; ln -s $0 link; mkfifo fifo", secret.toString()));

        assertThat(out.resolve("link")).hasContent("secret");
        assertThat(OutputFiles.read(out, 99)).containsOnlyKeys("result");
        assertThat(OutputFiles.read(out, "result", 99)).asString(UTF_8).isEqualTo("ok");
        assertThatThrownBy(() -> OutputFiles.read(out, "link", 99)).hasMessageContaining("through a link");
        assertThatThrownBy(() -> OutputFiles.read(out, "fifo", 99)).hasMessageContaining("not a regular file");

        assertThat(launcher.run(policy, Command.of("sh", "-ec", "mkdir -p d/e; chmod 0 d/e d"))
                        .outcome()
                        .succeeded())
                .isTrue();
        OutputFiles.delete(out);
        assertThat(scratch.toFile().list()).containsExactly("secret");
    }
}
