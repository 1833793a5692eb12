package cage.image.impl;

import static cage.image.impl.LayoutMaker.CONFIG;
import static cage.image.impl.LayoutMaker.LAYER;
import static cage.image.impl.LayoutMaker.MANIFEST;
import static cage.image.impl.LayoutMaker.gzip;
import static cage.image.impl.LayoutMaker.json;
import static cage.image.impl.LayoutMaker.tar;
import static org.assertj.core.api.Assertions.assertThat;

import cage.image.impl.LayoutMaker.Ref;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BadImagesTest extends StoreFixture {
    @Test
    void aBlobOfAnyKindWithAWrongDigestIsRefusedAndServesOnceItIsRight() throws IOException {
        store.pull(registry.tag("other", layout.marked("other")));
        Ref layer = layout.layer("id", "right");
        Ref configuration = layout.configuration("linux/amd64", "", layer);
        Ref manifest = layout.manifest(configuration, layer);
        Ref index = layout.index(manifest.on("linux/amd64"));

        for (Ref blob : List.of(layer, configuration, manifest)) {
            byte[] right = Files.readAllBytes(layout.file(blob));
            byte[] wrong = right.clone();
            wrong[wrong.length / 2] ^= 1;
            Files.write(layout.file(blob), wrong);
            assertRefused(index, "digest", blob.digest());
            Files.write(layout.file(blob), right);
        }

        assertThat(idOf(registry.tag("1", index))).isEqualTo("right");
    }

    @Test
    void aBlobOfAnotherSizeIsRefused() throws IOException {
        Ref layer = layout.layer("id", "x");

        assertRefused(layout.image(layer.sized(layer.size() + 1)), layer.digest(), "" + (layer.size() + 1));
        assertRefused(layout.image(layer.sized(layer.size() - 1)), layer.digest(), "" + (layer.size() - 1));
        assertRefused(layout.image(layer.sized(0)), layer.digest());
        assertRefused(layout.image(layer, layer.sized(1)), "gives one layer two sizes");
        assertRefused(layout.index(layout.image(layer).sized(5)), "too long");
    }

    @Test
    void aLayerMustMatchItsDiffId() throws IOException {
        Ref configuration = layout.configuration("linux/amd64", "", layout.layer("a", "1"), layout.layer("b", "2"));

        assertRefused(
                layout.manifest(configuration, layout.layer("a", "1"), layout.layer("b", "other")),
                "layer 2: its content is damaged");
        assertRefused(layout.manifest(configuration, layout.layer("a", "1")), "1 layers, but its configuration has 2");
    }

    @Test
    void aLayerThatWasCutBeforeItGotItsDigestIsRefused() throws IOException {
        byte[] whole = gzip(tar("a", "x".repeat(100_000)));
        Ref configuration = layout.configuration("linux/amd64", "", layout.layer("a", "x".repeat(100_000)));

        assertRefused(
                layout.manifest(configuration, layout.blob(LAYER + "+gzip", Arrays.copyOf(whole, whole.length / 2))),
                "layer 1: ",
                "incomplete");
    }

    @Test
    void limitsHoldForAllLayersTogether() throws IOException {
        Ref image = layout.image(layout.layer("a", "1", "b", "2"), layout.layer("c", "3", "d", "4"));
        properties.put("cage.archive.max-entries", "3");
        assertRefused(image, "more than 3 entries", "cage.archive.max-entries");

        properties.put("cage.archive.max-entries", "100");
        properties.put("cage.archive.max-size", "1M");
        String large = "x".repeat(2 << 20);
        Ref bomb = layout.blob(LAYER + "+gzip", gzip(tar("a", large)));
        assertRefused(
                layout.manifest(layout.configuration("linux/amd64", "", layout.layer("a", large)), bomb),
                "layer 1: it holds more than 1M");
        assertThat(store.pull(layout.publish(image)).size()).isEqualTo(4);
    }

    @Test
    void sizesPastTheLimitAreRefusedBeforeAnyDownload() throws IOException {
        Ref small = layout.layer("a", "1");
        Ref large = layout.layer("b", "2").sized(9L << 30);

        assertRefused(layout.image(small, large, large), "more than 16G", "cage.archive.max-size");
        assertRefused(layout.manifest(large.as(CONFIG), small), "the configuration is larger than 4M");
        assertRefused(layout.index(large.as(MANIFEST)), "the manifest is larger than 4M");
        assertRefused(layout.image(Stream.generate(() -> small).limit(1001).toArray(Ref[]::new)), "1000 layers");

        assertThat(registry.offsetsAskedOf(small)).isEmpty();
        assertThat(registry.offsetsAskedOf(large)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "application/vnd.oci.image.layer.v1.tar+gzip+encrypted, layer 1 is encrypted",
        "application/vnd.oci.image.layer.nondistributable.v1.tar+gzip, layer 1 is foreign",
        "application/vnd.docker.image.rootfs.foreign.diff.tar.gzip, layer 1 is foreign",
        "application/vnd.in-toto+json, 'no container image, but an artifact with \"application/vnd.in-toto+json\"'"
    })
    void layersOfOtherKindsAreRefusedByName(String type, String cause) throws IOException {
        assertRefused(layout.image(layout.layer("a", "1").as(type)), cause);
    }

    @Test
    void theUrlsOfALayerAreNotFollowed() throws IOException {
        Ref spare = layout.layer("spare", "");
        Ref layer =
                layout.layer("a", "1").with("'urls':['http://" + registry.repository() + "/" + spare.digest() + "']");
        Ref image = layout.image(layer);
        Files.move(layout.file(layer), layout.file(spare), StandardCopyOption.REPLACE_EXISTING);

        assertRefused(image, layer.hex());

        assertThat(registry.offsetsAskedOf(layer)).isNotEmpty();
        assertThat(registry.offsetsAskedOf(spare)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'schemaVersion':1,'fsLayers':[]}                                   | obsolete schema 1
            {'schemaVersion':3}                                                 | schemaVersion must be 2
            {'schemaVersion':2}                                                 | config is missing
            {'schemaVersion':2,'manifests':[],'layers':[]}                      | both an index and a manifest
            {'schemaVersion':2,'config':{'mediaType':'application/x.helm'}}     | an artifact with "application/x.helm"
            {'schemaVersion':2,'artifactType':'a/b','config':{'mediaType':'c'}} | an artifact with "a/b"
            {'schemaVersion':2,'mediaType':'a/b'}                               | an artifact with "a/b"
            <html>Sign in</html>                                                | the manifest is not valid JSON
            null                                                                | schemaVersion must be a whole number
            """)
    void documentsThatAreNoImageAreRefusedByName(String document, String cause) throws IOException {
        assertRefused(layout.blob(MANIFEST, json(document)), cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"sha256:../../../index.json", "../sha256:0", "md5:d41d8cd98f00b204e9800998ecf8427e", ""})
    void aDigestIsNeverJustAFilesName(String digest) throws IOException {
        Ref configuration = layout.configuration("linux/amd64", "", layout.layer("a", "1"));

        assertRefused(
                layout.manifest(configuration, new Ref(LAYER, digest, 1, "")),
                "layers[0].digest must be a sha256 or sha512 digest");
    }

    @Test
    void aDigestInAReferenceMustBeTheManifests() throws IOException {
        Ref asked = layout.marked("asked");
        Files.write(layout.file(asked), Files.readAllBytes(layout.file(layout.marked("sent"))));

        assertRefused(registry.repository() + "@" + asked.digest(), "digest");
    }
}
