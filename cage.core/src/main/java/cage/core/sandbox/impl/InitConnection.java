package cage.core.sandbox.impl;

import cage.core.spi.Channel;
import cage.core.spi.ProcessId;
import cage.core.wire.impl.Ending;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Fields;
import cage.core.wire.impl.FrameAssembler;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Requests;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One channel to an init: frames go out, and what comes back is decoded into reports. It serves one command. */
final class InitConnection implements Channel.Receiver {
    /** What an init says of its sandbox. Called on the driver's thread. */
    interface SetUpReports {
        /** {@code last} is the init itself, or the warden that outlives it. */
        void anchored(ProcessId init, ProcessId last);

        void ready(int features);

        /** The hatch of a filtered network is at this descriptor of the last process. */
        void hatchOpened(int descriptor);

        /** The main command has started, which its own report says next. */
        default void began(int features, Instant time) {}

        /** The init has done what {@link Requests#record} asks. */
        default void recording() {}
    }

    /** What an init says of the command. Called on the driver's thread. */
    interface CommandReports {
        /** The command waits for {@link Requests#proceed} before it executes. */
        void forked(int pid);

        void started(ProcessId command);

        /** A step has failed, in the set-up or on the way to the command. */
        void failed(Failure failure);

        void output(Fields bytes);

        void observed(Fields call);

        void ended(Ending ending);

        /** Nothing more will come, and the anchor has exited. */
        void closed();

        /** Nothing more can be understood. */
        void garbled();
    }

    /** For a further command. */
    static final SetUpReports NO_SET_UP = new SetUpReports() {
        @Override
        public void anchored(ProcessId init, ProcessId last) {}

        @Override
        public void ready(int features) {}

        @Override
        public void hatchOpened(int descriptor) {}
    };

    private static final Logger LOG = LoggerFactory.getLogger(InitConnection.class);

    private final Channel channel;
    private final SetUpReports setUp;
    private final CommandReports command;
    private final FrameAssembler frames = new FrameAssembler(this::decode);
    private final Lock writing = new ReentrantLock();

    InitConnection(Channel channel, SetUpReports setUp, CommandReports command) {
        this.channel = channel;
        this.setUp = setUp;
        this.command = command;
    }

    /** Call it before anything is sent: a channel drops what arrives for nobody. */
    void listen() throws IOException {
        channel.listen(this);
    }

    /** Returns whether all was taken. If not, the channel will also end, and what came before its end says why. */
    boolean send(List<ByteBuffer> buffers) {
        writing.lock();
        try {
            for (ByteBuffer buffer : buffers) {
                channel.write(buffer);
            }
            return true;
        } catch (IOException e) {
            LOG.trace("The init takes no more frames", e);
            return false;
        } finally {
            writing.unlock();
        }
    }

    /** Holds the report of the channel's end back until this process has exited. */
    void anchor(ProcessId process) {
        channel.anchor(process);
    }

    void close() {
        channel.close();
    }

    @Override
    public void received(ByteBuffer bytes) {
        try {
            frames.add(bytes);
        } catch (IllegalArgumentException e) {
            LOG.error("An init sent a malformed report", e);
            command.garbled();
        }
    }

    @Override
    public void closed() {
        command.closed();
    }

    private void decode(int type, Fields fields) {
        switch (type) {
            case Protocol.FRAME_ANCHOR -> {
                ProcessId init = new ProcessId(fields.takeInt(), fields.takeLong());
                ProcessId last = new ProcessId(fields.takeInt(), fields.takeLong());
                anchor(last);
                setUp.anchored(init, last);
            }
            case Protocol.FRAME_READY -> setUp.ready(fields.takeInt());
            case Protocol.FRAME_HATCH -> setUp.hatchOpened(fields.takeInt());
            case Protocol.FRAME_FORKED -> command.forked(fields.takeInt());
            case Protocol.FRAME_STARTED -> {
                ProcessId running = new ProcessId(fields.takeInt(), fields.takeLong());
                int features = fields.hasMore() ? fields.takeInt() : 0;
                setUp.began(features, fields.hasMore() ? fields.takeInstant() : Instant.now());
                command.started(running);
            }
            case Protocol.FRAME_RECORD -> setUp.recording();
            case Protocol.FRAME_FAILED -> command.failed(Failure.read(fields));
            case Protocol.FRAME_OUTPUT -> command.output(fields);
            case Protocol.FRAME_OBSERVED -> command.observed(fields);
            case Protocol.FRAME_ENDED -> command.ended(Ending.read(fields));
            default -> throw new IllegalArgumentException("unknown frame " + type);
        }
    }
}
