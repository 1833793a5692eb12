package cage.backend.helper.impl;

import cage.core.bootstrap.StandaloneLauncher;
import java.util.ServiceLoader;

/** The backend outside OSGi, as a provider for {@link ServiceLoader}. */
public final class HelperLauncher extends StandaloneLauncher {
    static final String NAME = "helper";

    /** Creates the launcher. The driver's classes are not loaded until it is used. */
    public HelperLauncher() {
        super(NAME, () -> HelperDriver.open());
    }
}
