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

    @AttributeDefinition(
            name = "Default isolation",
            description = "The isolation of policies that name none. Running sandboxes are not affected by a change.",
            required = false,
            options = {
                @Option(label = "As the system property cage.isolation says, else namespaces", value = ""),
                @Option(label = "Namespaces", value = "namespaces"),
                @Option(label = "Landlock, without namespaces", value = "landlock"),
                @Option(label = "Namespaces where they work, else Landlock", value = "auto")
            })
    String cage_isolation() default "";

    @AttributeDefinition(
            name = "Ceiling",
            description = "A TOML file with the most that any launch may ask for. It binds beside one that the system"
                    + " property cage.ceiling names. Running sandboxes are not affected by a change.",
            required = false)
    String cage_ceiling() default "";
}
