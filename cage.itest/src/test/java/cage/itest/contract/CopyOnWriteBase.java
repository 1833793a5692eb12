package cage.itest.contract;

import static org.assertj.core.api.Assertions.assertThat;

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
