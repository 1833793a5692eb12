package cage.itest.osgi;

import cage.api.SandboxLauncher;
import java.util.function.Supplier;

/** The component of a {@link ConsumerBundle}. */
public final class LauncherHolder implements Supplier<SandboxLauncher> {
    private volatile SandboxLauncher launcher;

    @Override
    public SandboxLauncher get() {
        return launcher;
    }
}
