package cage.core.launch.impl;

import cage.api.Command;
import cage.api.Outcome;
import cage.api.RootCache;
import cage.api.SandboxBackend;
import cage.api.SandboxEvent;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxListener;
import cage.api.SandboxPolicy;
import cage.core.sandbox.impl.Owner;
import cage.core.spi.Extensions;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;

/** A launcher on a {@link FakeDriver}: all that Java decides, and nothing that the kernel does. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class FakeBackend implements Extensions, SandboxListener {
    /** Its root is never mounted, and spares the tests the default one's preparation. */
    static final SandboxPolicy POLICY =
            SandboxPolicy.builder().rootfs(Path.of("/usr")).stopWithCaller(true).build();

    static final Command TRUE = Command.of("true");

    final FakeDriver driver = new FakeDriver();
    final Engine engine = Engine.owned("fake", () -> driver, this);
    final SandboxLauncher launcher = launcherOf(engine.newOwner(""));

    private final List<String> heard = new CopyOnWriteArrayList<>();

    @AfterEach
    final void closeEngine() {
        driver.delivery = () -> driver.spawned.forEach(FakeInit::dies);
        engine.close();
    }

    final SandboxLauncher launcherOf(Owner owner) {
        return new Launcher(engine, owner) {
            @Override
            public SandboxBackend backend() {
                throw new UnsupportedOperationException("the doctor needs a kernel");
            }
        };
    }

    /** Returns all that a listener has been told. */
    final List<String> heard() throws Exception {
        driver.settle();
        engine.events().drain();
        return heard;
    }

    @Override
    public final List<SandboxListener> listeners() {
        return List.of(this);
    }

    @Override
    public final Optional<RootCache> rootCache() {
        return Optional.empty();
    }

    @Override
    public final void started(SandboxEvent event) {
        heard.add(event.name() + " started");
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
