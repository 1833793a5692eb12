package app.karaf;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.osgi.service.component.annotations.Component;

/** A registry as a service, with a command that reads it. */
@Component(
        service = MeterRegistry.class,
        property = {"osgi.command.scope=app", "osgi.command.function=reading"})
public class Readings extends SimpleMeterRegistry {
    /** Reads the series of a meter whose tag has the value, or which has no tag. */
    public String reading(String name, String value) {
        return getMeters().stream()
                .filter(meter -> meter.getId().getName().equals(name))
                .filter(meter -> meter.getId().getTags().stream()
                        .allMatch(tag -> tag.getValue().equals(value)))
                .map(meter -> "reads " + meter.measure().iterator().next().getValue())
                .findFirst()
                .orElse("absent");
    }
}
