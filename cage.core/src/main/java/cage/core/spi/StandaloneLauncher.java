package cage.core.spi;

import cage.core.launch.impl.Engine;
import cage.core.launch.impl.Launcher;
import cage.core.launch.impl.Providers;
import java.io.Closeable;
import java.util.ServiceLoader;

/** A backend outside OSGi. A subclass with a public constructor is the {@link ServiceLoader} provider. */
@SuppressWarnings("exports") // a backend uses nothing of the superclass but the API that it implements
public abstract class StandaloneLauncher extends Launcher implements Closeable {
    private final Engine engine;

    /** Creates the launcher, and opens no driver until one is needed. */
    protected StandaloneLauncher(String name, Driver.Factory factory) {
        this(new Engine(name, factory, new Providers()));
    }

    private StandaloneLauncher(Engine engine) {
        super(engine, null);
        this.engine = engine;
    }

    /** Stops the backend for good, as stopping its bundle would. The launcher is shared, so this is for a JVM's end. */
    @Override
    public void close() {
        engine.close();
    }
}
