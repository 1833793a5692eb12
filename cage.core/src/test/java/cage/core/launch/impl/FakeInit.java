package cage.core.launch.impl;

import cage.core.spi.Channel;
import cage.core.spi.FrameWriter;
import cage.core.spi.ProcessId;
import cage.core.wire.impl.Fields;
import cage.core.wire.impl.FrameAssembler;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Step;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;

/** The far end of a channel. It notes the frames that it gets, and plays its answers on the driver's thread. */
final class FakeInit implements Channel {
    /** No process has a pid above the kernel's highest. */
    static final ProcessId INIT = new ProcessId(5_000_001, 7);

    static final ProcessId COMMAND = new ProcessId(5_000_002, 8);

    final List<Integer> received = new CopyOnWriteArrayList<>();
    final List<Integer> signals = new CopyOnWriteArrayList<>();

    private final Executor driversThread;
    private final Map<Integer, Runnable> answers = new ConcurrentHashMap<>();
    private final FrameAssembler frames = new FrameAssembler(this::answer);
    private volatile Receiver receiver;
    private volatile boolean deaf;
    private volatile boolean closed;

    /** Creates one that sets up, starts any command, and ends it by any signal. */
    FakeInit(Executor driversThread) {
        this.driversThread = driversThread;
        on(
                Protocol.FRAME_PLAN,
                () -> anchors().plays(frame(Protocol.FRAME_READY).putInt(Protocol.FEATURE_DOOR)));
        on(Protocol.FRAME_COMMAND, this::starts);
        on(Protocol.FRAME_SIGNAL, () -> ends(signals.get(signals.size() - 1)));
    }

    FakeInit on(int type, Runnable answer) {
        answers.put(type, answer);
        return this;
    }

    FakeInit anchors() {
        return plays(frame(Protocol.FRAME_ANCHOR)
                .putInt(INIT.pid())
                .putLong(INIT.startTime())
                .putInt(INIT.pid())
                .putLong(INIT.startTime()));
    }

    FakeInit starts() {
        return plays(frame(Protocol.FRAME_STARTED).putInt(COMMAND.pid()).putLong(COMMAND.startTime()));
    }

    FakeInit fails(Step step, int errno) {
        return plays(frame(Protocol.FRAME_FAILED)
                .putInt(step.ordinal())
                .putInt(errno)
                .putInt(0)
                .putText("")
                .putText(""));
    }

    FakeInit prints(String text) {
        return plays(frame(Protocol.FRAME_OUTPUT).putInt(1).putText(text));
    }

    /** Reports a status as {@code waitpid} gives it. */
    FakeInit ends(int status) {
        return ends(status, false);
    }

    FakeInit ends(int status, boolean stdoutTruncated) {
        FrameWriter out =
                frame(Protocol.FRAME_ENDED).putInt(status).putInt(0).putInt(0).putInt(0);
        out.putLong(1).putLong(0).putInt(0).putLong(0).putInt(0);
        return plays(out.putInt(stdoutTruncated ? 1 : 0).putInt(0).putInt(0));
    }

    FakeInit plays(FrameWriter frame) {
        ByteBuffer bytes = frame.end().toBuffer();
        return deliver(() -> receiver.received(bytes));
    }

    /** Exits, with whatever it has said so far. */
    FakeInit dies() {
        deaf = true;
        return deliver(() -> receiver.closed());
    }

    /** Dies in the instant in which the next frame is written. */
    void diesUnnoticed() {
        deaf = true;
    }

    boolean isClosed() {
        return closed;
    }

    static FrameWriter frame(int type) {
        return new FrameWriter().begin(type);
    }

    /** As with a real driver, what is already on its way can arrive after the channel was closed. */
    private FakeInit deliver(Runnable delivery) {
        driversThread.execute(delivery);
        return this;
    }

    private void answer(int type, Fields fields) {
        if (type == Protocol.FRAME_SIGNAL) {
            signals.add(fields.takeInt());
        }
        received.add(type);
        answers.getOrDefault(type, () -> {}).run();
    }

    @Override
    public void write(ByteBuffer bytes) throws IOException {
        if (closed) {
            throw new IOException("Stream closed");
        }
        if (deaf) {
            dies();
            throw new IOException("Broken pipe");
        }
        frames.add(bytes);
    }

    @Override
    public void listen(Receiver listener) {
        receiver = listener;
    }

    @Override
    public void anchor(ProcessId process) {}

    @Override
    public Optional<OutputStream> input() {
        return Optional.empty();
    }

    @Override
    public Optional<InputStream> output(int stream) {
        return Optional.empty();
    }

    @Override
    public OutputStream openWritingEnd(int stream) {
        throw new UnsupportedOperationException("a fake init has no pipes");
    }

    @Override
    public void close() {
        closed = true;
    }
}
