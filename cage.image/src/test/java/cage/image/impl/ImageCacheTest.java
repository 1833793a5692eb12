package cage.image.impl;

import static cage.image.impl.LayoutMaker.tar;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.entry;

import cage.api.Image;
import cage.api.ImageReference;
import cage.api.ImageStore;
import cage.api.OutputFiles;
import cage.api.PullPolicy;
import cage.image.impl.LayoutMaker.Ref;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ImageCacheTest extends StoreFixture {
    @Test
    void aTagStaysWhereItWasUntilTheRegistryIsAskedAgain() throws IOException {
        String reference = registry.tag("1", layout.marked("old"));
        assertThatIOException()
                .isThrownBy(() -> pull(reference, PullPolicy.NEVER))
                .withMessageContaining("not in the cache");
        assertThat(registry.requests).isEmpty();
        Image old = store.pull(reference);
        registry.tag("1", layout.marked("new"));
        assertThat(store.pull(reference)).isEqualTo(old);

        Image moved = pull(reference, PullPolicy.ALWAYS);

        assertThat(idOf(reference)).isEqualTo("new");
        assertThat(moved.references()).containsExactly(ImageReference.parse(reference));
        assertThat(old.references()).isEmpty();
        registry.requests.clear();
        assertThat(pull(reference, PullPolicy.ALWAYS)).isEqualTo(moved);
        assertThat(registry.requests).hasSize(1);
    }

    @Test
    void aPulledImageNeedsNoRegistryUnderAnyDigestThatLedToIt() throws IOException {
        Ref manifest = layout.marked("x");
        layout.algorithm = "sha512";
        Ref inner = layout.index(manifest.on("linux/amd64"));
        layout.algorithm = "sha256";
        Ref outer = layout.index(inner);
        String reference = registry.tag("1", outer);
        Image image = store.pull(reference);
        assertThat(image.digest()).isEqualTo(manifest.digest());
        registry.requests.clear();

        assertThat(store.pull(reference)).isEqualTo(image);
        for (Ref named : List.of(outer, inner, manifest)) {
            assertThat(store.pull(registry.repository() + "@" + named.digest())).isEqualTo(image);
            assertThat(pull(registry.repository() + ":other@" + named.digest(), PullPolicy.NEVER))
                    .isEqualTo(image);
        }

        assertThat(registry.requests).isEmpty();
        assertThat(image.references()).hasSize(7);
    }

    @Test
    void aSourceGetsNoLayerAndNoRootThatOnlyAnotherHas() throws IOException {
        Ref secret = layout.layer("id", "secret");
        Ref image = layout.image(secret);
        Image pulled = store.pull(registry.tag("1", image));
        LayoutMaker copy = new LayoutMaker(scratch.resolve("copy"));
        try (LayoutServer other = new LayoutServer(copy)) {
            assertRefused(copy.publish(image), "lacks the file");
            assertRefused(other.repository() + "@" + image.digest(), image.digest());
            assertThatIOException()
                    .isThrownBy(() -> pull(registry.host() + "/other@" + image.digest(), PullPolicy.NEVER));
            for (Ref naming : List.of(copy.image(secret), copy.image(secret, secret))) {
                assertRefused(copy.publish(naming), secret.hex());
                assertRefused(other.tag("1", naming), secret.hex());
            }

            copy.layer("id", "secret");

            assertThat(store.pull(copy.publish(image))).isEqualTo(pulled);
            assertThat(store.pull(other.tag("1", image))).isEqualTo(pulled);
        }
        assertThat(store.pull(registry.host() + "/other:1")).isEqualTo(pulled);
        assertThat(registry.offsetsAskedOf(secret)).hasSize(1);
    }

    @Test
    void aNameThatWasNeverPutInPlaceIsNotListed() throws Exception {
        copyFixture();
        shell("cd cage/images/names; sed s/tools/draft/ $(grep -l ^reference *) > new");

        assertThat(store.list()).flatMap(Image::references).map(String::valueOf).containsExactly("127.0.0.1:1/tools:1");
    }

    @Test
    void aReferenceCanHaveASha512() throws IOException {
        layout.algorithm = "sha512";

        assertThat(idOf(registry.repository() + "@" + layout.marked("long").digest()))
                .isEqualTo("long");
    }

    @Test
    void aSharedLayerIsDownloadedOnceAndFreedWithItsLastImage() throws IOException {
        Ref base = layout.layer("base", "1");
        Image first = store.pull(registry.tag("1", layout.image(base, layout.layer("id", "1"), base)));
        store.pull(registry.tag("2", layout.image(base, layout.layer("id", "2"))));

        assertThat(store.prune(first::equals)).containsExactly(first);
        Image third = store.pull(registry.tag("3", layout.image(base, layout.layer("id", "3"))));

        assertThat(third.folder().resolve("base")).hasContent("1");
        assertThat(registry.offsetsAskedOf(base)).hasSize(1);
        assertThat(store.prune(image -> true))
                .hasSize(2)
                .allMatch(image -> image.references().size() == 1);
        assertThat(cacheFiles()).isEmpty();
    }

    @Test
    void aKeptLayerThatHasRottedIsDownloadedAgain() throws IOException {
        Ref base = layout.layer("base", "1");
        Path root = store.pull(registry.tag("1", layout.image(base))).folder();
        Files.write(root.resolveSibling(blobName(registry.host(), base)), tar("base", "2"));

        Image second = store.pull(registry.tag("2", layout.image(base, layout.layer("id", "2"))));

        assertThat(second.folder().resolve("base")).hasContent("1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"whole", "info", "root", "root.use", "."})
    void anEntryThatLostAPartIsListedAndMadeAgain(String part) throws Exception {
        store = storeIn(Duration.ofMinutes(1));
        String reference = registry.tag("1", layout.marked("x"));
        Path root = store.pull(reference).folder();
        store.pull(reference);
        awaitNextTick();
        Files.delete(root.resolve("id"));

        OutputFiles.delete(root.resolveSibling(part).normalize());

        assertThat(store.list()).hasSize(part.equals(".") ? 0 : 1);
        assertThat(idOf(reference)).isEqualTo("x");
        assertThat(store.list()).hasSize(1);
    }

    @Test
    void settingsThatLostALineAreNotServed() throws Exception {
        Ref layer = layout.layer("id", "x");
        String reference =
                layout.publish(layout.manifest(layout.configuration("linux/amd64", "'User':'app'", layer), layer));
        shell("sed -i /^user=/d " + store.pull(reference).folder().resolveSibling("info"));

        assertThat(store.pull(reference).user()).contains("app");
    }

    @Test
    void whatAStoreRemembersFollowsTheCache() throws Exception {
        ImageStore other = store;
        store = storeIn(Duration.ofMinutes(1));
        String reference = registry.tag("1", layout.marked("old"));
        Image old = store.pull(reference);
        Image spare = store.pull(registry.tag("2", layout.marked("new")));
        store.pull(reference);
        assertThat(store.list()).containsExactly(old, spare);
        store.pull(registry.repository() + ":2");
        store.pull(reference);
        assertThat(store.list()).as("the last used first").containsExactly(old, spare);

        awaitNextTick();
        other.pull(ImageReference.parse(registry.tag("1", layout.marked("new"))), PullPolicy.ALWAYS, progress -> {});
        assertThat(store.pull(reference)).isEqualTo(spare);

        Files.setPosixFilePermissions(images, PosixFilePermissions.fromString("rwxrwxrwx"));
        assertRefused(reference, "another user owns or can write the cache", "cage.image.dir");
        Files.setPosixFilePermissions(images, PosixFilePermissions.fromString("rwx------"));
        assertThat(store.pull(reference)).isEqualTo(spare);

        properties.put("cage.image.dir", scratch + "/elsewhere");
        assertThat(store.pull(reference).folder()).startsWith(scratch.resolve("elsewhere"));
    }

    @Test
    void lookingMakesNoCacheAndPullingMakesAPrivateOne() throws IOException {
        assertThat(store.list()).isEmpty();
        assertThat(store.prune(image -> true)).isEmpty();
        assertThat(images).doesNotExist();

        Image empty = store.pull(layout.publish(layout.image()));

        assertThat(empty.folder()).isEmptyDirectory();
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(images)))
                .isEqualTo("rwx------");
    }

    @Test
    void theCacheOfVersion1Opens() throws Exception {
        copyFixture();
        String index = "sha256:1c0d4b925af8dd29ad4037d5300572fbacb3a336eea6bf4cf61fceb6eeae91bd";

        for (String name : List.of(":1", "@" + index)) {
            Image image = pull("127.0.0.1:1/tools" + name, PullPolicy.NEVER);
            assertThat(image.digest())
                    .isEqualTo("sha256:e72071fd1a773c34bc6a4cc5b35323ebc1018e9104f5b74004328bc29ba502aa");
            assertThat(image.folder().resolve("etc/motd")).hasContent("hello");
            assertThat(image.size()).isEqualTo(5);
            assertThat(image.env()).containsExactly(entry("PATH", "/bin"), entry("GREETING", " a=b\nżółw"));
            assertThat(image.directory()).contains("/srv");
            assertThat(image.user()).contains("app:staff");
            assertThat(image.entrypoint()).containsExactly("sh", "-c");
            assertThat(image.command()).containsExactly("echo hello", "");
        }
        Ref base = layout.layer("etc/motd", "hello");
        Path root = store.list().get(0).folder();
        Files.move(
                root.resolveSibling(blobName("127.0.0.1:1", base)),
                root.resolveSibling(blobName(registry.host(), base)));
        store.pull(registry.tag("2", layout.image(base)));
        assertThat(registry.offsetsAskedOf(base)).isEmpty();
    }

    @Test
    void anotherVersionIsListedAndPrunedButNeverServed() throws Exception {
        copyFixture();
        shell("cd cage/images; sed -i s/-v1/-v9/ names/*; for entry in *-v1; do mv $entry ${entry%1}9; done");

        assertThatIOException().isThrownBy(() -> pull("127.0.0.1:1/tools:1", PullPolicy.NEVER));
        assertThat(store.prune(image -> false)).isEmpty();
        assertThat(store.list()).flatMap(Image::references).map(String::valueOf).containsExactly("127.0.0.1:1/tools:1");
        assertThat(store.prune(image -> true)).hasSize(1);
        assertThat(cacheFiles()).isEmpty();
    }

    private void copyFixture() throws Exception {
        Path fixture = Path.of(ImageCacheTest.class.getResource("/images-v1").toURI());
        shell("mkdir cage; cp -R '" + fixture + "' cage/images; chmod 700 cage/images");
    }
}
