package cage.archive.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.OutputFiles;
import cage.api.RootCache;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AfterProperty;
import net.jqwik.api.lifecycle.BeforeProperty;

class RandomArchivesTest {
    record Entry(char type, String name, String link) {}

    private Path scratch;
    private Path outside;
    private RootCache cache;

    @BeforeProperty
    void makeScratch() throws IOException {
        scratch = Files.createTempDirectory("cage");
        outside = Files.createDirectory(scratch.resolve("out"));
        Files.writeString(outside.resolve("a"), "untouched");
        cache = new ArchiveRoots(Map.of(CacheFolder.LOCATION.property(), scratch + "/cache")::get, Clock.systemUTC());
    }

    @AfterProperty
    void removeScratch() throws IOException {
        OutputFiles.delete(scratch);
    }

    @Property(seed = "20263", tries = 300)
    void noMixOfEntriesTouchesAnythingOutside(@ForAll("entries") List<Entry> entries) throws IOException {
        Object folderChanged = Files.getAttribute(outside, "unix:ctime");
        Object fileChanged = Files.getAttribute(outside.resolve("a"), "unix:ctime", NOFOLLOW_LINKS);
        Tar tar = new Tar();
        for (Entry entry : entries) {
            tar.header(entry.type(), entry.name(), entry.link().replace("OUT", outside.toString()), 0777, 0);
        }

        unpackOrRefuse(tar.bytes());

        assertThat(Files.getAttribute(outside, "unix:ctime")).isEqualTo(folderChanged);
        assertThat(Files.getAttribute(outside.resolve("a"), "unix:ctime", NOFOLLOW_LINKS))
                .isEqualTo(fileChanged);
    }

    @Property(seed = "20264", tries = 200)
    void anyExtensionHeaderIsReadOrRefused(@ForAll("records") List<String> records) throws IOException {
        unpackOrRefuse(new Tar()
                .pax(records.toArray(String[]::new))
                .file("a", "2\n0\n1\n5\n1\n" + "\0".repeat(502) + "xy")
                .file("b", "")
                .bytes());
    }

    @Property(seed = "20265", tries = 60)
    void aLinkTargetKeepsEveryByte(@ForAll("targets") List<String> targets) throws Exception {
        Tar tar = new Tar();
        for (int i = 0; i < targets.size(); i++) {
            tar.symlink("link" + i, targets.get(i));
        }
        Path root = cache.unpack(Files.write(scratch.resolve("root.tar"), tar.bytes()), read -> {});

        // Java would show the targets through the locale.
        Process readlink = new ProcessBuilder("sh", "-c", "readlink -z link?")
                .directory(root.toFile())
                .start();
        assertThat(new String(readlink.getInputStream().readAllBytes(), ISO_8859_1))
                .isEqualTo(String.join("\0", targets) + "\0");
    }

    @Provide
    Arbitrary<List<String>> targets() {
        return Arbitraries.of("/", "/", "//", ".", "..", "a", "-", "\351", "\n", "%2f", "\\", " ", "$a", "'")
                .list()
                .ofMinSize(1)
                .ofMaxSize(6)
                .map(pieces -> String.join("", pieces))
                .list()
                .ofSize(10);
    }

    @Provide
    Arbitrary<List<Entry>> entries() {
        return Combinators.combine(
                        Arbitraries.of('0', '1', '2', '2', '3', '5'),
                        Arbitraries.of("a", "b", "a/", "a/a", "a/b", "b/a", "./a", "a/a/a", "a/."),
                        Arbitraries.of("OUT", "OUT/a", "../../../../out", "a", "b", "a/a"))
                .as(Entry::new)
                .list()
                .ofMinSize(2)
                .ofMaxSize(5);
    }

    @Provide
    Arbitrary<List<String>> records() {
        return Combinators.combine(
                        Arbitraries.of(
                                "path",
                                "size",
                                "mtime",
                                "uid",
                                "GNU.sparse.size",
                                "GNU.sparse.realsize",
                                "GNU.sparse.name",
                                "GNU.sparse.map",
                                "GNU.sparse.offset",
                                "GNU.sparse.numbytes",
                                "SCHILY.realsize",
                                "SCHILY.filetype"),
                        Arbitraries.of(
                                "", "0", "6", "-1", "514", "1e9", "0,1,5,1", "/", "a/", "sparse", "9".repeat(18), "é"))
                .as((key, value) -> key + "=" + value)
                .list()
                .ofMaxSize(3);
    }

    private void unpackOrRefuse(byte[] archive) throws IOException {
        try {
            assertThat(cache.unpack(Files.write(scratch.resolve("root.tar"), archive), read -> {}))
                    .isDirectory();
        } catch (IOException e) {
            assertThat(e).hasMessageStartingWith("cannot unpack").hasMessageNotContaining("null");
        }
        assertThat(scratch.resolve("cache/roots/work")).doesNotExist();
    }
}
