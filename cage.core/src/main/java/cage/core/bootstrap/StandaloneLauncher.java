package cage.core.bootstrap;

import cage.core.doctor.impl.Doctor;
import cage.core.launch.impl.Engine;
import cage.core.spi.Driver;
import java.util.ServiceLoader;

/** A backend outside OSGi. A subclass with a public constructor is the {@link ServiceLoader} provider. */
@SuppressWarnings("exports") // a backend uses nothing of the superclass but the API that it implements
public abstract class StandaloneLauncher extends BackendLauncher {
    /** Creates the launcher, and opens no driver until one is needed. */
    protected StandaloneLauncher(String name, Driver.Factory factory) {
        super(Engine.shared(name, factory, new Providers(), Doctor.class));
    }
}
