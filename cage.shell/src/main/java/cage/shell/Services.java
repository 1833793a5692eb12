package cage.shell;

import cage.api.ChangeStore;
import cage.api.ImageStore;
import cage.api.ProfileFormat;
import cage.api.RootCache;
import cage.api.SandboxBackend;
import cage.api.SandboxLauncher;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** What the commands work with. An {@link IllegalStateException} says that something is not installed. */
public interface Services {
    /** Returns the launcher of the selected backend. */
    SandboxLauncher launcher();

    /** Returns the launcher of a backend, or throws an {@link IllegalArgumentException} that says why there is none. */
    SandboxLauncher launcher(String backend);

    /** Returns every installed backend, usable or not, sorted by name. */
    List<SandboxBackend> backends();

    /** Returns the name of the selected backend, if there is one. */
    Optional<String> selected();

    /** Selects an installed backend, and returns when {@link #launcher()} gives it. */
    void select(String backend) throws IOException, InterruptedException;

    /** Returns the reader and writer of profiles. */
    ProfileFormat profiles();

    /** Returns the cache of unpacked roots. */
    RootCache roots();

    /** Returns the cache of images. */
    ImageStore images();

    /** Returns the store of kept changes. */
    ChangeStore changes();
}
