package cage.archive.impl;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a layer does to those below it. */
class LayerRulesTest extends StackFixture {
    private final Tar lower = new Tar()
            .file("a/old", "1")
            .file("a/b/old", "22")
            .file("a/c/old", "333")
            .file("keep", "4444");

    @Test
    void whiteoutRemovesAFileOrATree() throws Exception {
        Tar upper = new Tar()
                .file("a/.wh.old", "")
                .file("a/.wh.b", "")
                .file(".wh.absent", "")
                .file("no/.wh.x", "");
        assertThat(names(likeUmoci(lower, upper))).containsExactly("a", "a/c", "a/c/old", "keep");
        assertThat(size).isEqualTo(7);
    }

    @ParameterizedTest
    @ValueSource(strings = {"a/.wh..wh..opq", ".wh.a"})
    void whiteoutHidesOnlyLowerLayersWhereverItComes(String whiteout) throws Exception {
        for (Tar upper : List.of(
                new Tar().file(whiteout, "").file("a/new", "").file("a/b/new", ""),
                new Tar().file("a/b/new", "").file(whiteout, "").file("a/new", ""),
                new Tar().file("a/new", "").file("a/b/new", "").file(whiteout, ""))) {
            assertThat(names(likeUmoci(lower, upper))).containsExactly("a", "a/b", "a/b/new", "a/new", "keep");
        }
    }

    @Test
    void rootCanBeOpaque() throws Exception {
        assertThat(names(likeUmoci(lower, new Tar().file("new", "").file("./.wh..wh..opq", ""))))
                .containsExactly("new");
    }

    @Test
    void namesThatNoLocaleCanSpellAreToldApart() throws Exception {
        Tar below = new Tar().file("d\377/\270\200", "lower").symlink("link", "d\377//");
        Tar upper = new Tar().file("link/\267\237", "upper").file("d\377/.wh..wh..opq", "");
        assertThat(shell("cat $1/d*/*", flatten(below, upper))).isEqualTo("upper");
    }

    @Test
    void fileReplacesAFolderAndTheReverse() throws Exception {
        Tar upper = new Tar().file("a", "file").folder("keep", 0750).file("keep/x", "");
        assertThat(names(likeUmoci(lower, upper))).containsExactly("a", "keep", "keep/x");
        assertThat(size).isEqualTo(4);
    }

    @Test
    void folderGetsTheLaterAttributesAndKeepsItsContent() throws Exception {
        Tar first =
                new Tar().folder("a", 0700).file("a/old", "").folder("b", 0755).file("b/old", "");
        Tar second = new Tar()
                .file("a/new", "")
                .pax("mtime=1234.5")
                .folder("a", 0775)
                .file("b/.wh.old", "");
        Path root = likeUmoci(List.of(first.bytes(), second.bytes()), true);
        assertThat(names(root)).containsExactly("a", "a/new", "a/old", "b");
        assertThat(Files.getLastModifiedTime(root.resolve("a")).toMillis()).isEqualTo(1_234_500);
    }

    @Test
    void hardLinksCrossLayersAndAreNotWrittenThrough() throws Exception {
        Path root = likeUmoci(
                new Tar().file("one", "first").hardLink("two", "one"),
                new Tar().hardLink("three", "two"),
                new Tar().file("one", "second"));
        assertThat(root.resolve("one")).hasContent("second");
        assertThat(root.resolve("two")).hasContent("first");
        assertThat(Files.isSameFile(root.resolve("two"), root.resolve("three"))).isTrue();
        assertThat(size).isEqualTo(11);
    }

    @Test
    void entriesBeneathLinksStayInTheRoot() throws Exception {
        Path root = likeUmoci(
                new Tar()
                        .file("usr/lib/old", "")
                        .symlink("lib", "usr/lib")
                        .symlink("var/run", "/run")
                        .symlink("usr/lib64", "../lib/"),
                new Tar()
                        .file("usr/lib64/new", "")
                        .file("var/run/pid", "")
                        .hardLink("same", "lib/new")
                        .file("lib/.wh.old", ""));
        assertThat(names(root))
                .containsExactly(
                        "lib",
                        "run",
                        "run/pid",
                        "same",
                        "usr",
                        "usr/lib",
                        "usr/lib/new",
                        "usr/lib64",
                        "var",
                        "var/run");
    }

    @Test
    void folderReplacesALinkToAFolder() throws Exception {
        Path root = likeUmoci(
                new Tar().folder("real", 0755).symlink("lib", "real"),
                new Tar().file("lib/before", "").folder("lib", 0755).file("lib/after", ""));
        assertThat(names(root)).containsExactly("lib", "lib/after", "real", "real/before");
    }

    @Test
    void whiteoutDoesNotFollowTheLinkThatReplacedItsFolder() throws IOException {
        Path root = flatten(
                new Tar().file("lib/x", "").file("usr/x", ""),
                new Tar().symlink("lib", "usr").file("lib/.wh.x", ""));
        assertThat(names(root)).containsExactly("lib", "usr", "usr/x");
    }

    @Test
    void aufsLeavesNothingButItsHardLinks() throws IOException {
        Path root = flatten(new Tar()
                .file(".wh..wh.aufs", "")
                .folder(".wh..wh.orph", 0700)
                .file(".wh..wh.orph/lost", "lost")
                .folder(".wh..wh.plnk", 0700)
                .file(".wh..wh.plnk/12.34", "shared")
                .file(".wh.gone/.wh..wh..opq", "")
                .hardLink("file", ".wh..wh.plnk/12.34"));
        assertThat(names(root)).containsExactly("file");
        assertThat(root.resolve("file")).hasContent("shared");
        assertThat(size).isEqualTo(6);
    }

    @Test
    void modesStayButForTheStatedBits() throws Exception {
        Path root = flatten(new Tar()
                .folder("./", 0700)
                .folder("a", 01777)
                .folder("b", 02050)
                .file("c", "", 06777)
                .file("d", "", 06777)
                .file("e", "", 0)
                .file("f", "", 01644)
                .file("g/h", "", 0644)
                .file("g/i", "", 0644));
        assertThat(shell("cd $1; stat -c %a . * g/*", root).lines())
                .containsExactly("755", "1777", "2750", "777", "777", "400", "1644", "755", "644", "644");
    }

    @Test
    void devicesAndFifosAreDroppedButStillHideWhatIsBelow() throws IOException {
        Tar upper = new Tar().header('3', "keep", "", 0666, 0).header('6', "a", "", 0666, 0);
        assertThat(names(flatten(lower, upper, new Tar().hardLink("same", "keep"))))
                .isEmpty();
        assertThat(size).isZero();
    }
}
