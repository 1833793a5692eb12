package cage.core.layer.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.SandboxPolicy;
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
                    SandboxPolicy.builder().copyOnWrite(args[0], "/w").build().mounts());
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
        Process other = holder("-D" + LayerHome.PROPERTY + "=" + home).start();
        Path held = Path.of(other.inputReader().readLine());
        Path staging = Files.createDirectory(host.resolve(".cage-staging"));
        Files.createSymbolicLink(held.resolve("0/staging"), staging);

        create();
        assertThat(held).exists();

        other.destroyForcibly().waitFor();
        create();
        assertThat(held).doesNotExist();
        assertThat(staging).doesNotExist();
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
    void soDoesOneThatWasCollected() throws Exception {
        Path dropped = Layers.create(
                        SandboxPolicy.builder().copyOnWrite(host, "/w").build().mounts())
                .folder();
        while (Files.exists(dropped)) {
            System.gc();
            create().close();
        }
        assertThat(home).isEmptyDirectory();
    }

    @Test
    void theDefaultIsTheCacheUnlessThatCannotServe() throws Exception {
        String fallback = "/var/tmp/cage-layers-" + LayerHome.callerUid();

        assertThat(defaultHome(dir.toString())).isEqualTo(dir.resolve(".cache/cage/layers"));
        assertThat(defaultHome("/dev/null/absent")).hasToString(fallback);
        assertThat(defaultHome("/dev/shm")).hasToString(fallback);
        assertThat(defaultHome(host.toString())).hasToString(fallback);
        assertThat(host).isEmptyDirectory();
    }

    @Test
    void badFoldersAreRefusedWithTheRemedy() throws Exception {
        sh(dir, "mkdir -m 777 layers");
        assertThatThrownBy(this::create).hasMessageContaining("only uid").hasMessageContaining(LayerHome.PROPERTY);

        System.setProperty(LayerHome.PROPERTY, "/dev/shm/cage-test-layers");
        assertThatThrownBy(this::create).hasMessageContaining("is on tmpfs");

        host = dir.resolve("absent");
        assertThatThrownBy(this::create).hasMessageContaining(host + ": No such file");
        Files.createFile(host);
        assertThatThrownBy(this::create).hasMessageContaining(host + " is not a folder");
    }

    private Path defaultHome(String userHome) throws Exception {
        ProcessBuilder builder = holder();
        builder.environment().remove("XDG_CACHE_HOME");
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
