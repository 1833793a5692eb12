/** Launches sandboxes through a resident helper process, and loads no native code into the JVM. */
module cage.backend.helper {
    requires transitive cage.api;
    requires cage.core;
    requires org.slf4j;
    requires static org.jspecify;
    requires static osgi.core;
    requires static org.osgi.service.component.annotations;

    provides cage.api.SandboxLauncher with
            cage.backend.helper.impl.HelperLauncher;
}
