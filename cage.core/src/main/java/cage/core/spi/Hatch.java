package cage.core.spi;

/**
 * Where an init hands out sockets of its sandbox's network: a Unix socket whose only name is
 * {@code /proc/HOLDER/fd/DESCRIPTOR}. {@code io/hatch.h} has the requests. The connection ends with the sandbox.
 *
 * @param holder the init, or its warden
 * @param init the process that must turn out to listen there
 * @param ownNetwork whether the sandbox has a network namespace. Without one, the init passes on each connection.
 */
public record Hatch(ProcessId holder, int descriptor, ProcessId init, boolean ownNetwork) {
    // The requests, from protocol.h.
    public static final byte STREAM = 0;
    public static final byte STREAM6 = 1;
    public static final byte DATAGRAM = 2;
    public static final byte REFUSALS = 3;
    public static final byte CONNECTIONS = 4;

    /** Returns the abstract socket that a JVM holds while it is the gateway of this sandbox alone. */
    public static String keeperAddress(String sandbox, ProcessId init) {
        return "cage-keeper/" + sandbox + "/" + init.startTime();
    }

    /** Returns the socket's name. */
    public String path() {
        return "/proc/" + holder.pid() + "/fd/" + descriptor;
    }
}
