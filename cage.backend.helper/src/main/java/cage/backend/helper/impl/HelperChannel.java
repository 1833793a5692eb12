package cage.backend.helper.impl;

import cage.api.SandboxException;
import cage.core.spi.Channel;
import cage.core.spi.Errno;
import cage.core.spi.FrameWriter;
import cage.core.spi.HeldPipe;
import cage.core.spi.ProcessId;
import cage.core.spi.StreamSource;
import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A connection that the helper has handed to an init. From then on it works without the helper. */
final class HelperChannel implements Channel {
    private static final int PATH_MAX = 4096;
    private static final Pattern OWN_PROCESS = Pattern.compile("^/+(proc/+(thread-)?self/|dev/+(?=fd/))");

    private final HelperDriver driver;
    private final HelperConnection connection;
    private final List<Closeable> opened = new ArrayList<>();
    private final Map<Integer, ReadingEnd> outputs = new HashMap<>();
    private @Nullable OutputStream input;
    private volatile @Nullable ProcessId anchor;
    private volatile boolean letGo;

    HelperChannel(HelperDriver driver, HelperConnection connection) {
        this.driver = driver;
        this.connection = connection;
    }

    /** Has the helper open the streams, takes this side's ends of the pipes, and sends the request that hands over. */
    HelperChannel open(List<StreamSource> streams, FrameWriter handOver) throws IOException {
        try {
            if (streams.stream().anyMatch(stream -> stream.kind() != StreamSource.Kind.NONE)) {
                openPipes(openStreams(streams));
            }
            connection.write(handOver.end().toBuffer());
            return this;
        } catch (IOException e) {
            throw abandon(e);
        }
    }

    /** Has the helper make one pipe, whose ends it closes with the connection. */
    HeldPipe openPipe() throws IOException {
        StreamSource none = new StreamSource(StreamSource.Kind.NONE, null);
        try {
            openPipes(openStreams(List.of(none, new StreamSource(StreamSource.Kind.PIPE, null), none)));
            ReadingEnd pipe = Objects.requireNonNull(outputs.get(1));
            return new HeldPipe(pipe.descriptor().toPath(), pipe);
        } catch (IOException e) {
            throw abandon(e);
        }
    }

    private IOException abandon(IOException cause) throws IOException {
        for (Closeable pipe : opened) {
            pipe.close();
        }
        return !(cause instanceof SandboxException) && connection.helper().isGone()
                ? new HelperConnection.LostException()
                : cause;
    }

    @SuppressWarnings("EnumOrdinal") // the order is the protocol
    static FrameWriter request(List<StreamSource> streams) throws IOException {
        FrameWriter request = new FrameWriter().begin(HelperConnection.STREAMS);
        for (int i = 0; i < streams.size(); i++) {
            byte[] path = asTheJvmSeesIt(streams.get(i).path());
            if (path.length >= PATH_MAX) {
                throw streams.get(i).failure(i, Errno.ENAMETOOLONG);
            }
            request.putInt(streams.get(i).kind().ordinal()).putBytes(path);
        }
        return request;
    }

    private List<Integer> openStreams(List<StreamSource> streams) throws IOException {
        HelperConnection.Response reply =
                connection.isAnswered() ? connection.reply() : connection.ask(request(streams));
        if (reply.errno() != 0) {
            int failed = reply.results().get(0);
            throw streams.get(failed).failure(failed, reply.errno());
        }
        return reply.results().subList(1, 4);
    }

    /** In the helper these names would lead to its own descriptors, which are other commands' streams. */
    private static byte[] asTheJvmSeesIt(byte[] path) {
        if (path.length == 0) {
            return path;
        }
        String jvm = "/proc/" + ProcessHandle.current().pid() + "/";
        return OWN_PROCESS
                .matcher(new String(path, StandardCharsets.ISO_8859_1))
                .replaceFirst(jvm)
                .getBytes(StandardCharsets.ISO_8859_1);
    }

    private void openPipes(List<Integer> descriptors) throws IOException {
        if (descriptors.get(0) >= 0) {
            input = new FileOutputStream(connection.helper().descriptor(descriptors.get(0)), true);
            opened.add(input);
        }
        for (int stream = 1; stream <= 2; stream++) {
            if (descriptors.get(stream) >= 0) {
                ReadingEnd pipe = ReadingEnd.open(connection.helper().descriptor(descriptors.get(stream)));
                outputs.put(stream, pipe);
                opened.add(pipe);
            }
        }
    }

    @Override
    public Optional<OutputStream> input() {
        return Optional.ofNullable(input);
    }

    @Override
    public Optional<InputStream> output(int stream) {
        return Optional.ofNullable(outputs.get(stream));
    }

    @Override
    public OutputStream openWritingEnd(int stream) throws IOException {
        return Objects.requireNonNull(outputs.get(stream)).openWritingEnd();
    }

    @Override
    public void listen(Receiver receiver) throws IOException {
        connection.forwardTo(new Receiver() {
            @Override
            public void received(ByteBuffer bytes) {
                receiver.received(bytes);
            }

            @Override
            public void closed() {
                // Closing this side reads as an end too, and a watch would then last as long as a detached sandbox.
                if (letGo) {
                    return;
                }
                ProcessId process = anchor;
                if (process == null) {
                    receiver.closed();
                } else {
                    driver.afterExit(process, receiver::closed);
                }
            }
        });
    }

    @Override
    public void anchor(ProcessId process) {
        anchor = process;
        driver.renewSpare(); // the init has the work now, so this delays nothing
    }

    @Override
    public void write(ByteBuffer bytes) throws IOException {
        connection.write(bytes);
    }

    @Override
    public void close() {
        letGo = true;
        connection.close();
    }
}
