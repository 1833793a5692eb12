package cage.core.launch.impl;

import cage.api.Command;
import cage.api.ImageStore;
import cage.api.Outcome;
import cage.api.OutputFiles;
import cage.api.ProfileFormat;
import cage.api.RootCache;
import cage.api.SandboxBackend;
import cage.api.SandboxEvent;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxListener;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.core.host.SystemProperties;
import cage.core.sandbox.impl.Owner;
import cage.core.spi.Extensions;
import cage.core.spi.Gateway;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A launcher on a {@link FakeDriver}: all that Java decides, and nothing that the kernel does. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class FakeBackend implements Extensions, SandboxListener {
    /** Its root is never mounted, and spares the tests the default one's preparation. */
    static final SandboxPolicy POLICY =
            SandboxPolicy.builder().rootfs(Path.of("/usr")).stopWithCaller(true).build();

    static final Command TRUE = Command.of("true");

    private static final String LAST = "last";

    final FakeDriver driver = new FakeDriver();
    final Engine engine = Engine.owned("fake", () -> driver, this);
    final SandboxLauncher launcher = launcherOf(engine.newOwner(""));

    private final List<String> heard = new CopyOnWriteArrayList<>();
    private final Semaphore caughtUp = new Semaphore(0);
    private final List<SandboxProcess> handles = new ArrayList<>();
    private Path layerHome;

    @AfterEach
    final void closeEngine() throws IOException {
        driver.delivery = () -> driver.spawned.forEach(FakeInit::dies);
        engine.close();
        if (layerHome != null) {
            System.clearProperty(SystemProperties.LAYER_DIR);
            OutputFiles.delete(layerHome.getParent());
        }
    }

    final SandboxLauncher launcherOf(Owner owner) {
        return new Launcher(engine, owner) {
            @Override
            public SandboxBackend backend() {
                throw new UnsupportedOperationException("the doctor needs a kernel");
            }
        };
    }

    /** Keeps a handle from being collected, which would kill its sandbox. */
    final SandboxProcess held(SandboxProcess process) {
        handles.add(process);
        return process;
    }

    /** Returns a policy with a copy-on-write folder, whose layers {@link #layers} lists. */
    final SandboxPolicy withLayers() throws IOException {
        Path folder =
                Files.createTempDirectory(Path.of("/var/tmp"), "cage-test").toRealPath();
        layerHome = Files.createDirectory(folder.resolve("layers"));
        System.setProperty(SystemProperties.LAYER_DIR, layerHome.toString());
        return POLICY.toBuilder()
                .copyOnWrite(Files.createDirectory(folder.resolve("work")), "/work")
                .build();
    }

    final String[] layers() {
        return layerHome.toFile().list();
    }

    /** Returns all that a listener has been told. */
    final List<String> heard() throws Exception {
        driver.settle();
        engine.events().about(LAST, engine.newOwner(""), POLICY, null).started();
        caughtUp.acquire();
        return heard;
    }

    @Override
    public final List<SandboxListener> listeners() {
        return List.of(this);
    }

    @Override
    public Optional<ProfileFormat> profileFormat() {
        return Optional.empty();
    }

    @Override
    public Optional<Gateway> gateway() {
        return Optional.empty();
    }

    @Override
    public final Optional<ImageStore> imageStore() {
        return Optional.empty();
    }

    @Override
    public final Optional<RootCache> rootCache() {
        return Optional.empty();
    }

    @Override
    public final void started(SandboxEvent event) {
        if (event.name().equals(LAST)) {
            caughtUp.release();
        } else {
            heard.add(event.name() + " started");
        }
    }

    @Override
    public final void failed(SandboxEvent event, SandboxException failure) {
        heard.add(event.name() + " failed");
    }

    @Override
    public final void ended(SandboxEvent event, Outcome outcome) {
        heard.add(event.name() + " ended with " + outcome.exitValue());
    }
}
