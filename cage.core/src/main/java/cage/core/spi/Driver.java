package cage.core.spi;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The few things that pure Java cannot do: start the stage, pass descriptors, use pidfds and reach abstract sockets.
 *
 * <p>A driver knows nothing of policies or of what travels on a channel. Its methods are thread-safe and are not
 * interrupted, and none holds the carrier of a virtual thread while it waits. It has one thread of its own, on which it
 * calls receivers.
 */
@ProviderType
public interface Driver extends Closeable {
    /** Makes a driver. */
    interface Factory {
        /** Loads or starts what the driver needs, and launches nothing. */
        Driver open() throws IOException;
    }

    /** Starts a stage with the three streams, a channel and a pidfd of this JVM. */
    Channel spawn(List<StreamSource> streams) throws IOException;

    /** Sends the same to a running init, through its door. */
    Channel enter(ProcessId init, List<StreamSource> streams) throws IOException;

    /** Makes a pipe that joins two commands. */
    HeldPipe openPipe() throws IOException;

    /** Sends a signal through a pidfd. Does nothing if that process is gone. */
    void signal(ProcessId process, int signal) throws IOException;

    /** Waits until a process has exited, and returns whether it has. */
    boolean awaitExit(ProcessId process, Duration timeout) throws IOException;

    /**
     * Connects to an abstract socket without blocking.
     *
     * @throws SystemCallException with ECONNREFUSED if nobody listens, and with EAGAIN if the backlog is full
     */
    Peer dial(String address) throws IOException;

    /** Returns whether an init runs that this driver has to collect when it exits. */
    boolean hasChildren();

    /** Releases every descriptor, thread and process of the driver's own. Sandboxes are not touched. */
    @Override
    void close();
}
