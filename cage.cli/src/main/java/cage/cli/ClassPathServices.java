package cage.cli;

import cage.api.Cage;
import cage.api.ProfileFormat;
import cage.api.RootCache;
import cage.api.SandboxBackend;
import cage.api.SandboxLauncher;
import cage.shell.Services;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;

/** Services from {@link ServiceLoader}. */
final class ClassPathServices implements Services {
    @Override
    public SandboxLauncher launcher() {
        return Cage.launcher();
    }

    @Override
    public SandboxLauncher launcher(String backend) {
        return Cage.launcher(backend);
    }

    @Override
    public List<SandboxBackend> backends() {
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

    private static <T> T load(Class<T> service, String module) {
        return ServiceLoader.load(service)
                .findFirst()
                .orElseThrow(() -> new IllegalStateException("this needs " + module + " on the class path"));
    }
}
