package cage.gateway.natives.impl;

import io.netty.util.internal.PlatformDependent;
import java.util.Properties;

/** A Netty that came with the application, and whose class loader is to go when that is redeployed. */
final class BundledNetty {
    private static final String FLIGHT_EVENTS = "io.netty.jfr.enabled";

    private BundledNetty() {}

    /** Does nothing to a Netty that the system's loader or a bundle of its own has. */
    static void prepareForItsEnd() {
        ClassLoader netty = PlatformDependent.class.getClassLoader();
        if (!ClassLoader.getSystemClassLoader().equals(netty)
                && BundledNetty.class.getClassLoader().equals(netty)) {
            switchOffFlightEvents();
            loadForTheFinalizer(netty);
        }
    }

    /** The allocator would give the flight recorder a listener, which holds the class loader until a recording. */
    private static void switchOffFlightEvents() {
        Properties properties = System.getProperties();
        if (properties.putIfAbsent(FLIGHT_EVENTS, "false") == null) {
            try {
                // The property is read once, as this class is initialized.
                var unused = PlatformDependent.hasUnsafe();
            } finally {
                properties.remove(FLIGHT_EVENTS, "false");
            }
        }
    }

    /** The allocator's finalizer goes through such a map, at a time when the loader loads nothing more. */
    private static void loadForTheFinalizer(ClassLoader netty) {
        try {
            var unused = Class.forName("io.netty.util.concurrent.ConcurrentSkipListIntObjMultimap", false, netty)
                    .getDeclaredClasses();
        } catch (ClassNotFoundException e) {
            // Not every release of Netty 4.2 has it.
        }
    }
}
