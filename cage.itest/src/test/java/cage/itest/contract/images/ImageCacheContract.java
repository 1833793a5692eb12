package cage.itest.contract.images;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Image;
import cage.api.ImageReference;
import cage.api.ImageStore;
import cage.api.PullPolicy;
import cage.api.PullProgress;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.LoopbackRegistry;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.harness.TestImages;
import cage.itest.model.ModelBase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.ServiceLoader;
import javax.inject.Inject;
import org.junit.Before;
import org.junit.Test;

/** The cache of images, with sandboxes and other JVMs. */
@NeedsNamespaces("Landlock isolation refuses an image")
public class ImageCacheContract extends ModelBase {
    private static final Command MOTD = Command.of("cat", "/etc/motd");

    @Inject
    private ImageStore store;

    private TestImages images;
    private LoopbackRegistry registry;
    private String reference;

    /** Prints a line when the first layer is in the root, waits for the end of stdin, and prints the root. */
    public static final class PausingPull {
        public static void main(String[] arguments) throws IOException {
            ImageStore store = ServiceLoader.load(ImageStore.class).findFirst().orElseThrow();
            System.out.println(store.pull(ImageReference.parse(arguments[0]), PullPolicy.MISSING, PausingPull::pause)
                    .folder());
        }

        private static void pause(PullProgress report) {
            if (report.layer() == 0 && report.phase().equals(PullProgress.Phase.DONE)) {
                System.out.println("paused");
                try {
                    System.in.readAllBytes();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        }
    }

    @Before
    public void pushAnImage() throws Exception {
        closing(() -> store.prune(image -> true));
        registry = closing(new LoopbackRegistry(scratch.resolve("registry")));
        images = new TestImages(scratch.resolve("layout"));
        images.busybox("base", "echo base > etc/motd");
        images.derive("base", "app", "echo hello > etc/motd");
        reference = registry.push(images, "app", "tools/app:1");
    }

    @Test
    public void aPulledImageStartsWithNoRegistryAndIsSparedWhileItRuns() throws Exception {
        Image image = store.pull(reference);
        Image idle = store.pull(images.reference("base"));
        registry.close();

        assertThat(launcher.run(on(reference + "@" + image.digest()), MOTD).stdoutText())
                .isEqualTo("hello\n");
        SandboxProcess running = closing(launcher.open(on(reference)));
        assertThat(store.prune(any -> true)).containsExactly(idle);
        assertThat(running.run(MOTD).stdoutText()).isEqualTo("hello\n");

        running.destroyForcibly().waitFor();
        assertThat(store.prune(any -> true)).containsExactly(image);
        assertThat(image.folder()).doesNotExist();
    }

    @Test
    public void whenAPullIsKilledOneOfTheJvmsThatWaitFinishesItForBoth() throws Exception {
        Process killed = spawn(ChildJvm.of(PausingPull.class, reference));
        assertThat(killed.inputReader().readLine()).isEqualTo("paused");
        List<Process> waiting = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            waiting.add(spawn(ChildJvm.of(PausingPull.class, reference)));
            waiting.get(i).getOutputStream().close();
        }
        String configuration = onHost("skopeo inspect --raw --config oci:layout:app | sha256sum | cut -c-64");
        eventually(() -> assertThat(downloadsOf("sha256:" + configuration)).isEqualTo(3));
        assertThat(store.list()).isEmpty();

        killed.destroyForcibly().waitFor();

        List<String> lines =
                waiting.stream().flatMap(jvm -> jvm.inputReader().lines()).toList();
        Path root = store.list().get(0).folder();
        assertThat(lines).containsExactlyInAnyOrder("paused", root.toString(), root.toString());
        assertThat(downloadsOf(onHost("skopeo inspect --format '{{index .Layers 0}}' oci:layout:app")))
                .isEqualTo(1);
        assertThat(launcher.run(on(reference), MOTD).stdoutText()).isEqualTo("hello\n");
    }

    @Test
    public void aFullDiskLeavesNothingAndAReadOnlyCacheServes() throws Exception {
        images.copy("app", "docker-archive:" + scratch + "/saved.tar");
        String script = """
                export XDG_CACHE_HOME=$PWD/cache; mkdir cache; mount -t tmpfs -o size=256k cache cache
                cage=$1 backend=$2 image=$3; run() { "$cage" run --backend "$backend" "$@" cat /etc/motd; }
                run --image "$image" || find cache -type f -size +0
                mount -t tmpfs -o size=16m cache cache; "$cage" pull "$image" docker-archive:saved.tar >/dev/null
                mount -o remount,bind,ro cache; cp saved.tar copy.tar
                run --image "$image" --pull always; run --image docker-archive:copy.tar
                """;
        List<String> command = new ArrayList<>(unshared(script));
        command.addAll(List.of(Run.cageCommand().toString(), backend, reference));

        List<String> lines = spawn(new ProcessBuilder(command).redirectErrorStream(true))
                .inputReader()
                .lines()
                .toList();

        assertThat(lines).hasSize(3).endsWith("hello", "hello");
        assertThat(lines.get(0)).startsWith("cage: cannot pull " + reference).endsWith("No space left on device");
    }

    private long downloadsOf(String digest) throws IOException {
        return registry.log()
                .lines()
                .filter(line -> line.contains("\"GET /v2/tools/app/blobs/" + digest))
                .count();
    }

    private static SandboxPolicy on(String image) {
        return SandboxPolicy.builder().image(image).build();
    }
}
