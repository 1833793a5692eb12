package cage.backend.jnr.impl;

import cage.core.bootstrap.StandaloneLauncher;
import java.util.ServiceLoader;

/** The backend outside OSGi, as a provider for {@link ServiceLoader}. */
public final class JnrLauncher extends StandaloneLauncher {
    static final String NAME = "jnr";

    /** Creates the launcher. The driver's classes are not loaded until it is used. */
    public JnrLauncher() {
        super(NAME, () -> JnrDriver.open());
    }
}
