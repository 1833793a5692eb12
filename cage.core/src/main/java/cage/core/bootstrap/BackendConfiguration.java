package cage.core.bootstrap;

import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;
import org.osgi.service.metatype.annotations.Option;

/** Describes the configuration that all backends share. */
@ObjectClassDefinition(
        id = BackendComponent.PID,
        pid = BackendComponent.PID,
        name = "cage",
        description = "Sandboxes for untrusted programs.")
@interface BackendConfiguration {
    @AttributeDefinition(
            name = "Preferred backend",
            description = "The backend whose services rank highest. Running sandboxes are not affected by a change.",
            options = {
                @Option(label = "Resident helper", value = "helper"),
                @Option(label = "In-process JNR", value = "jnr")
            })
    String backend() default BackendServices.DEFAULT_BACKEND;
}
