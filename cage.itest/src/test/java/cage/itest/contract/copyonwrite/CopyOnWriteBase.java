package cage.itest.contract.copyonwrite;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.OutputFiles;
import cage.itest.harness.ContractBase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.Before;

/** A small host folder, an edit of it, and a folder for this test's layers alone. */
public abstract class CopyOnWriteBase extends ContractBase {
    static final String LAYERS_PROPERTY = "cage.layer.dir";
    static final String EDIT = "echo A >a; rm b; mkdir new; echo N >new/n";
    static final int MANY = 3000;

    Path host;
    Path layers;

    @Before
    public void makeFolders() throws IOException {
        host = Files.createDirectory(scratch.resolve("host"));
        Files.writeString(host.resolve("a"), "a\n");
        Files.writeString(host.resolve("b"), "b\n");
        Files.writeString(Files.createDirectory(host.resolve("d")).resolve("c"), "c\n");

        // The scratch folder may be in memory.
        layers = Files.createTempDirectory(Path.of("/var/tmp"), "cage-itest");
        System.setProperty(LAYERS_PROPERTY, layers.toString());
        closing(() -> {
            System.clearProperty(LAYERS_PROPERTY);
            OutputFiles.delete(layers);
        });
    }

    /** Fills the folder {@code old}, and returns the file that an apply removes first. */
    Path manyFiles() throws IOException {
        Path old = Files.createDirectory(host.resolve("old"));
        for (int i = 0; i < MANY; i++) {
            Files.writeString(old.resolve(Integer.toString(i)), i + "\n");
        }
        return old.resolve("999");
    }

    String onHost(String script) throws Exception {
        Process shell = spawn(
                new ProcessBuilder("sh", "-ec", script).directory(host.toFile()).redirectErrorStream(true));
        String output = new String(shell.getInputStream().readAllBytes(), ISO_8859_1);
        assertThat(shell.waitFor()).as(output).isZero();
        return output;
    }

    static void needs(String program) {
        assumeTrue("needs " + program, Files.isExecutable(Path.of("/usr/bin", program)));
    }

    void assertUntouched() {
        assertThat(host.toFile().list()).containsExactlyInAnyOrder("a", "b", "d");
        assertThat(host.resolve("a")).hasContent("a");
    }

    void assertEdited() {
        assertThat(host.toFile().list()).containsExactlyInAnyOrder("a", "d", "new");
        assertThat(host.resolve("a")).hasContent("A");
        assertThat(host.resolve("new/n")).hasContent("N");
    }
}
