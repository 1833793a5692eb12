package cage.core.cow.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import cage.api.Changes;
import cage.api.SandboxPolicy;
import cage.core.cow.store.impl.RootBase;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Applies on file systems with ways of their own, each mounted in a namespace of the test's own. */
@Timeout(120)
class FileSystemsTest extends OverlayFixture {
    /** Edits a file, adds a folder, and prints what the host has then. */
    static final class Editor {
        public static void main(String[] args) throws Exception {
            Path host = Path.of(args[0]);
            sh(host, "echo old >a");
            Layers layers = Layers.create(
                    SandboxPolicy.builder().copyOnWrite(host, "/w").build().mounts(), RootBase.NONE);
            layers.markStart(NAME, List.of(), Long.MAX_VALUE);
            sh(layers.folder().resolve("0/upper"), "echo A >a; mkdir d; echo N >d/n");
            try (Changes changes = layers.changes()) {
                changes.apply();
            }
            System.out.print("\n[" + sh(host, "ls -A; cat a d/n") + "]");
        }
    }

    @Test
    void oneWithoutASize() throws Exception {
        assertApplies("-Urm", "mount -t ramfs none host", host);
    }

    @Test
    void anotherSubvolumeThanTheLayers() throws Exception {
        String mount = "mount -o loop image host";
        String probe = "truncate -s 128M image && mkfs.btrfs -q image && unshare -m " + mount;
        assumeTrue(sh(dir, probe + " && echo mounted || true").endsWith("mounted\n"), "needs root and btrfs");
        home = host.resolve("layers");

        assertApplies("-m", mount + "; btrfs subvolume create host/w", host.resolve("w"));
    }

    private void assertApplies(String namespaces, String setup, Path folder) throws Exception {
        List<String> words =
                new ArrayList<>(List.of("unshare", namespaces, "sh", "-ec", setup + "; exec \"$@\"", "sh"));
        words.addAll(java(Editor.class, folder.toString()));

        assertThat(run(dir, words.toArray(String[]::new))).endsWith("\n[a\nd\nA\nN\n]");
    }
}
