/** Launches sandboxes from inside the JVM, through JNR. */
@SuppressWarnings("requires-automatic")
module cage.backend.jnr {
    requires transitive cage.api;
    requires cage.core;
    requires jdk.unsupported;
    requires org.jnrproject.ffi;
    // JNR's automatic modules cannot say that they need these.
    requires org.objectweb.asm.commons;
    requires org.objectweb.asm.util;
    requires org.slf4j;
    requires static org.jspecify;
    requires static osgi.core;
    requires static org.osgi.service.component.annotations;

    // JNR implements this module's native interfaces at run time, in a class loader of its own.
    exports cage.backend.jnr.ffi.impl;

    provides cage.api.SandboxLauncher with
            cage.backend.jnr.impl.JnrLauncher;
}
