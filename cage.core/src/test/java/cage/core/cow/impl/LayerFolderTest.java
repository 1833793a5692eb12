package cage.core.cow.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.SandboxPolicy;
import cage.api.folders.UserFolders;
import cage.core.cow.store.impl.RootBase;
import cage.core.host.SystemProperties;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class LayerFolderTest extends OverlayFixture {
    /** Another JVM, which makes a layer, prints its folder and holds it until its input ends. */
    static final class Holder {
        public static void main(String[] args) throws Exception {
            Layers layers = Layers.create(
                    SandboxPolicy.builder().copyOnWrite(args[0], "/w").build().mounts(), RootBase.NONE);
            System.out.println(layers.folder());
            System.in.read();
            layers.close();
        }
    }

    @Test
    void theFolderIsPrivateAndTheUpperSideHasTheModeOfTheSource() throws Exception {
        onHost("chmod 751 .");

        assertThat(sh(create().folder(), "stat -c %a . 0/upper; find . | sort"))
                .isEqualTo("700\n751\n.\n./0\n./0/upper\n./0/work\n./lock\n");
    }

    @Test
    void onlyLeftoversAreRemoved() throws Exception {
        Layers live = create();
        Path stranger = Files.createDirectory(home.resolve("not-a-layer"));
        create(); // must not cost the first its lock
        Process other = holder("-D" + SystemProperties.LAYER_DIR + "=" + home).start();
        Path held = Path.of(other.inputReader().readLine());

        create();
        assertThat(held).exists();

        other.destroyForcibly().waitFor();
        create();
        assertThat(held).doesNotExist();
        assertThat(live.folder()).exists();
        assertThat(stranger).exists();
    }

    @Test
    void anAbandonedLayerGoesWithTheNextOne() throws Exception {
        Layers layers = create();
        layers.abandon();
        layers.close();
        assertThat(layers.folder()).exists();

        create();
        assertThat(layers.folder()).doesNotExist();
    }

    @Test
    void oneThatWasCollectedGoesByItselfUnlessItIsKept() throws Exception {
        dropped(true);
        Path folder = dropped(false);
        while (Files.exists(folder)) {
            System.gc();
            Thread.sleep(50);
        }

        assertThat(home.toFile().list()).containsExactly("kept-" + NAME);
    }

    @Test
    void theDefaultIsTheStateFolderUnlessThatCannotServe() throws Exception {
        String fallback = "/var/tmp/cage-layers-" + UserFolders.callerUid();

        assertThat(defaultHome(dir.toString())).isEqualTo(dir.resolve(".local/state/cage/layers"));
        assertThat(defaultHome("/dev/null/absent")).hasToString(fallback);
        assertThat(defaultHome("/dev/shm")).hasToString(fallback);
        assertThat(defaultHome(host.toString())).hasToString(fallback);
        assertThat(host).isEmptyDirectory();
    }

    @Test
    void badFoldersAreRefusedWithTheRemedy() throws Exception {
        sh(dir, "mkdir -m 777 layers");
        assertThatThrownBy(this::create)
                .hasMessageContaining("only uid")
                .hasMessageContaining(SystemProperties.LAYER_DIR);

        System.setProperty(SystemProperties.LAYER_DIR, "/dev/shm/cage-test-layers");
        assertThatThrownBy(this::create).hasMessageContaining("is on tmpfs");

        host = dir.resolve("absent");
        assertThatThrownBy(this::create).hasMessageContaining(host + ": No such file");
        Files.createFile(host);
        assertThatThrownBy(this::create).hasMessageContaining(host + " is not a folder");
    }

    private Path dropped(boolean kept) throws Exception {
        Layers layers = Layers.create(
                SandboxPolicy.builder().copyOnWrite(host, "/w").build().mounts(), RootBase.NONE);
        layers.markStart(NAME, List.of(), Long.MAX_VALUE);
        if (kept) {
            layers.changes().keep();
        }
        return layers.folder();
    }

    private Path defaultHome(String userHome) throws Exception {
        ProcessBuilder builder = holder();
        builder.environment().remove("XDG_STATE_HOME");
        builder.environment().put("HOME", userHome);
        Process other = builder.start();
        Path folder = Path.of(other.inputReader().readLine());
        other.getOutputStream().close();
        assertThat(other.waitFor()).isZero();
        return folder.getParent();
    }

    private ProcessBuilder holder(String... options) {
        String classes = System.getProperty("java.class.path") + ":" + System.getProperty("jdk.module.path", "");
        ProcessBuilder builder = new ProcessBuilder(System.getProperty("java.home") + "/bin/java", "-cp", classes);
        builder.command().addAll(List.of(options));
        builder.command().addAll(List.of(Holder.class.getName(), host.toString()));
        return builder;
    }
}
