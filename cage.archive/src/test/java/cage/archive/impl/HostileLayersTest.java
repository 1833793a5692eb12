package cage.archive.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.archive.layers.LayerStack;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Layers that aim outside the root, or at the limits. */
class HostileLayersTest extends StackFixture {
    private static final String STATE = "find $1 -printf '%p %m %n %s %T@ %C@\\n'";

    @ParameterizedTest
    @ValueSource(strings = {"link/victim", "link/new", "link/.wh.victim", "link/.wh..wh..opq", "link/sub/new"})
    void nothingOutsideChanges(String name) throws Exception {
        Path outside = Files.createDirectory(scratch.resolve("outside"));
        Files.writeString(outside.resolve("victim"), "safe");
        String before = shell(STATE, outside);
        Tar attack = new Tar().file(name, "hit");

        assertStackRefused("leads out of the root", new Tar().symlink("link", "../../outside"), attack);
        assertStackRefused("leads out of the root", new Tar().symlink("link", "/new/../../../outside"), attack);
        assertStackRefused(
                "leads out of the root", new Tar().symlink("a/up", "..").symlink("link", "a/up/.."), attack);
        assertStackRefused("contains \"..\"", new Tar().file("../../outside/" + name, "hit"));
        Tar absolute = new Tar().file(outside + "/victim", "safe").symlink("link", outside.toString());
        Path inside = Path.of(flatten(absolute, attack) + outside.toString());

        assertThat(shell(STATE, outside)).isEqualTo(before);
        assertThat(shell("grep -r '' $1 -h || true", inside))
                .as("it hit the root instead")
                .isNotEqualTo("safe\n");
    }

    @Test
    void linkAtTheNameItselfIsNeverFollowed() throws Exception {
        Path outside = Files.createDirectory(scratch.resolve("outside"));
        String victim = Files.writeString(outside.resolve("victim"), "safe").toString();
        String before = shell(STATE, outside);
        Tar links = new Tar()
                .symlink("file", victim)
                .symlink("source", victim)
                .symlink("folder", outside.toString())
                .symlink("gone", outside.toString())
                .symlink("tree/inner", outside.toString())
                .symlink(".wh..wh.plnk/inner", outside.toString());
        Tar attack = new Tar()
                .file("file", "hit")
                .hardLink("hard", "source")
                .folder("folder", 0777)
                .file(".wh.gone", "")
                .file(".wh.tree", "");

        assertThat(names(flatten(links, attack))).containsExactly("file", "folder", "hard", "source");
        assertStackRefused("no earlier file", links, new Tar().hardLink("hard", "gone/victim"));
        assertStackRefused("no earlier file", new Tar().hardLink("hard", victim));
        assertStackRefused("contains \"..\"", new Tar().hardLink("hard", "../../outside/victim"));
        assertThat(shell(STATE, outside)).isEqualTo(before);
    }

    /** Goes on after each refusal, to reach more states than a pull could. */
    @Test
    void generatedAttacksChangeNothingOutside() throws Exception {
        Path root = newRoot();
        Path outside = Files.createDirectory(root.resolveSibling("a"));
        shell("cd $1; mkdir a; echo safe | tee b > a/b", outside);
        String before = shell(STATE, outside);
        List<String> names = List.of("a", "a", "a", "b", "b", ".", ".wh.a", ".wh.b", ".wh..wh..opq", ".wh..wh.plnk");
        List<String> starts = List.of("", "", "/", "../", "../../", outside + "/");
        Random random = new Random(1);
        Supplier<String> name = () -> random.ints(1 + random.nextInt(3), 0, names.size())
                .mapToObj(names::get)
                .collect(Collectors.joining("/"));
        LayerStack stack = new LayerStack(root, properties::get);
        Set<String> refusals = new HashSet<>();
        for (int i = 0; i < 1_500; i++) {
            Tar layer = new Tar();
            for (int entries = 1 + random.nextInt(3); entries > 0; entries--) {
                layer.pax("linkpath=" + starts.get(random.nextInt(starts.size())) + name.get())
                        .header("0122256".charAt(random.nextInt(7)), name.get(), "", 0777, 0);
            }
            try {
                stack.apply(new ByteArrayInputStream(layer.bytes()), sha256());
            } catch (IOException e) {
                refusals.add(String.valueOf(e.getMessage()));
            }
        }
        assertThat(shell(STATE, outside)).isEqualTo(before);
        assertThat(shell("ls -A $1/..", root)).isEqualTo("a\nroot\n");
        assertThat(refusals)
                .anyMatch(message -> message.contains("leads out of the root"))
                .as("each names an entry, so the kernel refused none")
                .allMatch(message -> message.startsWith("\""));
    }

    @ParameterizedTest
    @ValueSource(strings = {".wh.", ".wh..", ".wh...", "a/.wh.", "a/.wh..", "a/.wh..."})
    void whiteoutMustNameAFile(String name) {
        assertStackRefused("names no file", new Tar().file("a/b", ""), new Tar().file(name, ""));
    }

    @Test
    void impossibleEntriesAreRefused() {
        Tar lower = new Tar().file("a/file", "").symlink("loop", "loop");
        assertStackRefused("the root itself", new Tar().symlink(".", "/"));
        assertStackRefused("beneath a file", lower, new Tar().file("a/file/b", ""));
        assertStackRefused("loop of links", lower, new Tar().file("loop/b", ""));
        assertStackRefused("no earlier file", lower, new Tar().hardLink("b", "a"));
        assertStackRefused("holds its target", lower, new Tar().hardLink("a", "a/file"));
    }

    @Test
    void linksCannotDeepenTheTree() throws IOException {
        String deep = "d/".repeat(200);
        Tar lower = new Tar().pax("linkpath=" + deep).symlink("link", "");
        flatten(lower, new Tar().file("link/file", ""));
        assertStackRefused(
                "256 folders",
                lower,
                new Tar().pax("path=link/" + deep + "file").file("", ""));
    }

    @Test
    void limitsCountAllLayersAndWhatWasRemoved() throws IOException {
        Tar write = new Tar().file("file", "x".repeat(40_000));
        Tar remove = new Tar().file(".wh.file", "");
        properties.put(ArchiveLimits.SIZE_PROPERTY, "100K");
        flatten(write, remove, write, remove);
        assertStackRefused(ArchiveLimits.SIZE_PROPERTY, write, remove, write, remove, write);
        assertStackRefused(ArchiveLimits.SIZE_PROPERTY, new Tar().header('0', "huge", "", 0644, 1L << 32));

        properties.put(ArchiveLimits.ENTRIES_PROPERTY, "3");
        flatten(remove, remove, remove);
        assertStackRefused(ArchiveLimits.ENTRIES_PROPERTY, remove, remove, remove, remove);
        assertStackRefused(ArchiveLimits.ENTRIES_PROPERTY, new Tar().file("a/b/c/d", ""));
    }

    /** Were the folder listed for each whiteout, this would take many minutes and meet the timeout. */
    @Test
    void repeatedWhiteoutsDoNotListAFolderAgain() throws IOException {
        Tar tar = new Tar().file("a/0", "");
        for (int i = 1; i < 5_000; i++) {
            tar.hardLink("a/" + i, "a/0");
        }
        for (int i = 0; i < 20_000; i++) {
            tar.file(i % 2 == 0 ? ".wh.a" : "a/.wh..wh..opq", "");
        }
        assertThat(names(flatten(tar))).hasSize(5_001);
    }

    @Test
    void mazeOfLinksIsRefused() {
        Tar maze = new Tar()
                .folder("a", 0755)
                .pax("linkpath=" + "a/../".repeat(400))
                .symlink("maze", "");
        for (int i = 0; i < 1_000; i++) {
            maze.file("maze/maze/maze/.wh.nothing", "");
        }
        assertStackRefused("steps each", maze);
    }
}
