package cage.metrics;

import cage.metrics.impl.Registries;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Objects;

/**
 * Shows this JVM's sandboxes as the meters {@code cage.*}. Spring Boot makes a bean of it by itself. In OSGi, a registry
 * that is a service needs none.
 *
 * <p>A registry counts each event once, however often it is bound: by one binder or several, directly or through
 * composites. This class is safe for concurrent use.
 */
public final class SandboxMetrics implements MeterBinder, AutoCloseable {
    /** Creates a binder, which holds nothing until it is bound. */
    public SandboxMetrics() {}

    /** Registers every series, with the counts at zero. The registry is held until it or this binder is closed. */
    @Override
    public void bindTo(MeterRegistry registry) {
        Registries.bind(this, Objects.requireNonNull(registry, "registry"));
    }

    /** Removes the meters from each registry that this binder alone has bound. It can be bound again. */
    @Override
    public void close() {
        Registries.unbindAll(this);
    }
}
