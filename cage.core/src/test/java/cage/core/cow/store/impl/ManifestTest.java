package cage.core.cow.store.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManifestTest {
    private static final Path STORED = Path.of("src/test/resources/root-workspace-format-1");

    @Test
    void theLayersOfARootFollowTheFoldersInFormat1(@TempDir Path copy) throws IOException {
        Manifest manifest = Manifest.read(STORED);
        manifest.write(copy);

        assertThat(manifest.root().name()).isEqualTo("the image sha256:" + "0123456789abcdef".repeat(4));
        assertThat(manifest.allLayersIn(LayerFolder.at(STORED)))
                .extracting(Layer::upper, Layer::source, Layer::target, Layer::isOfRoot)
                .containsExactly(
                        tuple(STORED.resolve("0/upper"), Path.of("/srv/checkout"), "/src", false),
                        tuple(STORED.resolve("1/upper"), Path.of("/srv/cache/image/root"), "", true));
        assertThat(manifest.layersIn(LayerFolder.at(STORED))).map(Layer::target).containsExactly("/src");
        assertThat(Manifest.read(copy)).isEqualTo(manifest);
    }
}
