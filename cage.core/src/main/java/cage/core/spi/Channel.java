package cage.core.spi;

import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.osgi.annotation.versioning.ProviderType;

/** The socket to an init for one command, with the caller's ends of that command's pipes. */
@ProviderType
public interface Channel extends Closeable {
    /** Called on the driver's thread, which it must not block. */
    interface Receiver {
        /** Takes the buffer's remaining bytes, which are valid only during the call. */
        void received(ByteBuffer bytes);

        /** All bytes have been received, and the anchor, if there is one, has exited. */
        void closed();
    }

    /** Returns the pipe to stdin, unbuffered, if one was asked for. The caller closes it. */
    Optional<OutputStream> input();

    /** Returns the pipe from stream 1 or 2, unbuffered, if one was asked for. The caller closes it. */
    Optional<InputStream> output(int stream);

    /** Opens that pipe's other end. Call it only while the stream from {@link #output} is open and stays so. */
    OutputStream openWritingEnd(int stream) throws IOException;

    /** Starts to deliver what arrives. */
    void listen(Receiver receiver) throws IOException;

    /** Names the process at the other end. A socket closes before its holder's PID namespace is empty. */
    void anchor(ProcessId process);

    /** Writes all remaining bytes, and blocks until it has. */
    void write(ByteBuffer bytes) throws IOException;

    /** Ends the connection, even if a fork has copied it, and stops the delivery. The pipes stay open. */
    @Override
    void close();
}
