package cage.archive.impl;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HostileEntriesTest extends CacheFixture {
    private Path outside;
    private Path secret;

    @BeforeEach
    void makeSomethingToAimAt() throws IOException {
        outside = Files.createDirectory(scratch.resolve("out"));
        secret = Files.writeString(outside.resolve("secret"), "untouched");
        Files.setAttribute(outside, "unix:mode", 0700);
        Files.setAttribute(secret, "unix:mode", 0600);
    }

    @AfterEach
    void nothingOutsideHasChanged() throws IOException {
        cache.clear();
        assertThat(outside.toFile().list()).containsExactly("secret");
        assertThat(secret).hasContent("untouched");
        assertThat(mode(outside)).isEqualTo(0700);
        assertThat(mode(secret)).isEqualTo(0600);
    }

    @Test
    void aNameCannotClimbOut() throws IOException {
        String climb = "../../../../out/new";

        assertRefused(new Tar().file(climb, "x"), "contains \"..\"");
        assertRefused(new Tar().pax("path=a/../" + climb).file("harmless", "x"), "contains \"..\"");
        assertRefused(new Tar().pax("path=ż/../" + climb).file("harmless", "x"), "contains \"..\"");
        assertRefused(new Tar().entry('L', "long", 0, climb.getBytes()).file("harmless", "x"), "contains \"..\"");
        assertThat(unpack(new Tar().file("..a/b..", "control")).resolve("..a/b.."))
                .hasContent("control");
    }

    @Test
    void anAbsoluteNameStartsAtTheRoot() throws IOException {
        Path root = unpack(new Tar().file(secret.toString(), "inside"));

        assertThat(Path.of(root + secret.toString())).hasContent("inside");
    }

    @Test
    void nothingIsWrittenThroughALink() throws IOException {
        for (String target : new String[] {outside.toString(), "../../../../out"}) {
            assertRefused(new Tar().symlink("a", target).file("a/new", "x"), "beneath a link");
            assertRefused(new Tar().symlink("a", target).folder("a/new", 0755), "beneath a link");
            assertRefused(new Tar().symlink("a", target).hardLink("b", "a").file("b/new", "x"), "beneath a link");
            assertRefused(new Tar().symlink("a", target).header('3', "a/secret", "", 0, 0), "beneath a link");
            assertRefused(new Tar().folder("a", 0755).symlink("a", target).file("a/new", "x"), "replace a folder");
            assertRefused(new Tar().symlink(".", target).file("new", "x"), "replace a folder");
        }
    }

    @Test
    void aLaterEntryReplacesALinkAndLeavesItsTarget() throws IOException {
        Path root = unpack(new Tar()
                .symlink("file", secret.toString())
                .file("file", "new", 0755)
                .symlink("folder", outside.toString())
                .folder("folder", 0755)
                .file("folder/secret", "new")
                .file("first", "old")
                .hardLink("second", "first")
                .file("second", "new")
                .symlink("kept", outside.toString()));

        assertThat(root.resolve("file")).hasContent("new");
        assertThat(root.resolve("folder/secret")).hasContent("new");
        assertThat(root.resolve("first")).hasContent("old");
        assertThat(Files.readSymbolicLink(root.resolve("kept"))).isEqualTo(outside);
    }

    @Test
    void aHardLinkReachesOnlyEarlierEntries() throws IOException {
        assertRefused(new Tar().hardLink("a", secret.toString()), "no earlier file");
        assertRefused(new Tar().hardLink("a", "../../../../out/secret"), "contains \"..\"");
        assertRefused(new Tar().symlink("a", outside.toString()).hardLink("b", "a/secret"), "beneath a link");
        assertRefused(new Tar().folder("a", 0755).hardLink("b", "a"), "no earlier file");

        Path root = unpack(new Tar()
                .symlink("soft", secret.toString())
                .hardLink("hard", "soft")
                .file("twice", "x")
                .hardLink("twice", "./twice"));

        assertThat(root.resolve("hard")).isSymbolicLink();
        assertThat(root.resolve("twice")).hasContent("x");
        assertThat(Files.getAttribute(secret, "unix:nlink")).isEqualTo(1);
    }

    @Test
    void privilegesAndDevicesAreDropped() throws IOException {
        Path root = unpack(new Tar()
                .folder("./", 0700)
                .file("su", "", 06777)
                .file("shadow", "", 0)
                .folder("closed", 03000)
                .file("closed/implied/file", "")
                .header('3', "null", "", 0666, 0)
                .header('4', "disk", "", 0666, 0)
                .header('6', "fifo", "", 0666, 0)
                .hardLink("null2", "null"));

        assertThat(root.toFile().list()).containsExactlyInAnyOrder("su", "shadow", "closed");
        assertThat(mode(root)).isEqualTo(0755);
        assertThat(mode(root.resolve("su"))).isEqualTo(0755);
        assertThat(mode(root.resolve("shadow"))).isEqualTo(0400);
        assertThat(mode(root.resolve("closed"))).isEqualTo(0700);
        assertThat(mode(root.resolve("closed/implied"))).isEqualTo(0755);
    }

    @Test
    void aNameThatNoFileCanHaveIsRefusedAndShownSafely() throws IOException {
        assertRefused(new Tar().pax("path=a\0b").file("x", ""), "\"a\\x00b\"");
        assertRefused(new Tar().pax("path=" + "a/".repeat(300) + "a").file("x", ""), "folders deep");
        assertRefused(new Tar().pax("path=" + "a".repeat(3000)).file("x", ""), "longer than");
        assertRefused(new Tar().pax("path=" + "a".repeat(300)).file("x", ""), "a".repeat(300));
        assertRefused(new Tar().file("\u001b[2J/../a", ""), "\\x1b[2J");
        assertRefused(new Tar().symlink("a", ""), "without a target");
    }
}
