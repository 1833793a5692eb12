package cage.gateway.natives.impl;

import io.netty.util.internal.PlatformDependent;
import java.util.Properties;

/** Netty's allocator gives the JDK's flight recorder a listener, which holds Netty's class loader until a recording. */
final class FlightEvents {
    private static final String ENABLED = "io.netty.jfr.enabled";

    private FlightEvents() {}

    /** Switches them off in a Netty that came with a redeployable application, unless that has chosen or used it. */
    static void keepFromHoldingTheApplication() {
        ClassLoader netty = PlatformDependent.class.getClassLoader();
        Properties properties = System.getProperties();
        if (!ClassLoader.getSystemClassLoader().equals(netty)
                && FlightEvents.class.getClassLoader().equals(netty)
                && properties.putIfAbsent(ENABLED, "false") == null) {
            try {
                // The property is read once, as this class is initialized.
                var unused = PlatformDependent.hasUnsafe();
            } finally {
                properties.remove(ENABLED, "false");
            }
        }
    }
}
