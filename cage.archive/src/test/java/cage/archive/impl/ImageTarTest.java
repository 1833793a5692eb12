package cage.archive.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import cage.archive.layers.ImageTar;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class ImageTarTest extends StackFixture {
    @Test
    void linksToFilesInsideBecomeHardLinks() throws Exception {
        Path folder = unpackImage(new Tar()
                .symlink("a/layer.tar", "../b/layer.tar")
                .symlink("b/layer.tar", "../folder/layer.tar")
                .symlink("folder", "c")
                .file("c/layer.tar", "layer"));
        assertThat(shell("cd $1; find . ! -type d -printf '%P %y %n\\n' | sort", folder)
                        .lines())
                .containsExactly("a/layer.tar f 3", "b/layer.tar f 3", "c/layer.tar f 3");
    }

    @Test
    void otherLinksAndSpecialFilesAreDropped() throws IOException {
        Path secret = Files.writeString(scratch.resolve("secret"), "secret");
        Path folder = unpackImage(new Tar()
                .file("index.json", "{}")
                .symlink("absolute", secret.toString())
                .symlink("climbing", "../../secret")
                .symlink("dangling", "nothing")
                .symlink("loop", "loop")
                .symlink("top", ".")
                .hardLink("second", "climbing")
                .header('6', "fifo", "", 0644, 0));
        assertThat(names(folder)).containsExactly("index.json");
        assertThat(Files.getAttribute(secret, "unix:nlink")).isEqualTo(1);
    }

    @Test
    void limitsHold() {
        properties.put(ArchiveLimits.ENTRIES_PROPERTY, "1");
        assertThatIOException()
                .isThrownBy(() -> unpackImage(new Tar().file("a", "").file("b", "")))
                .withMessageContaining(ArchiveLimits.ENTRIES_PROPERTY);
    }

    private Path unpackImage(Tar tar) throws IOException {
        Path folder = newRoot();
        ImageTar.unpack(save(gzip(tar.bytes())), folder, properties::get);
        return folder;
    }
}
