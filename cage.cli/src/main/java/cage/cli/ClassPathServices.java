package cage.cli;

import cage.api.Cage;
import cage.api.ChangeStore;
import cage.api.ImageStore;
import cage.api.ProfileFormat;
import cage.api.RootCache;
import cage.api.SandboxBackend;
import cage.api.SandboxLauncher;
import cage.shell.Services;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;

/** Services from {@link ServiceLoader}. */
final class ClassPathServices implements Services, Closeable {
    private boolean used;

    @Override
    public SandboxLauncher launcher() {
        used = true;
        return Cage.launcher();
    }

    @Override
    public SandboxLauncher launcher(String backend) {
        used = true;
        return Cage.launcher(backend);
    }

    @Override
    public List<SandboxBackend> backends() {
        used = true;
        return Cage.launchers().stream().map(SandboxLauncher::backend).toList();
    }

    @Override
    public Optional<String> selected() {
        return Optional.of(launcher().backend().name());
    }

    @Override
    public void select(String backend) {
        throw new IllegalArgumentException("--use works only in Gogo, where the choice lasts; here give --backend "
                + backend + ", or set CAGE_JAVA_OPTS=-Dcage.backend=" + backend);
    }

    @Override
    public ProfileFormat profiles() {
        return load(ProfileFormat.class, "cage.profile");
    }

    @Override
    public RootCache roots() {
        return load(RootCache.class, "cage.archive");
    }

    @Override
    public ImageStore images() {
        roots(); // Without its module, the classes of this one would fail to link.
        return load(ImageStore.class, "cage.image");
    }

    @Override
    public ChangeStore changes() {
        return Cage.changeStore();
    }

    /** Ends the backends' threads. While one is blocked in a system call, the JVM puts off its exit for 300 ms. */
    @Override
    public void close() throws IOException {
        for (SandboxLauncher launcher : used ? Cage.launchers() : List.<SandboxLauncher>of()) {
            if (launcher.backend() instanceof Closeable backend) {
                backend.close();
            }
        }
    }

    private static <T> T load(Class<T> service, String module) {
        return ServiceLoader.load(service)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("this needs " + module + " on the class path"));
    }
}
