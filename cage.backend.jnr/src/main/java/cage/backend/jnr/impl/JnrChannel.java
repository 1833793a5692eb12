package cage.backend.jnr.impl;

import cage.core.spi.Carriers;
import cage.core.spi.Channel;
import cage.core.spi.Errno;
import cage.core.spi.ProcessId;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A socket pair with an init, and the pidfds that say when its processes are gone. */
final class JnrChannel implements Channel {
    private static final Logger LOG = LoggerFactory.getLogger(JnrChannel.class);
    private static final int SHUT_RDWR = 2;
    private static final int PR_GET_CHILD_SUBREAPER = 37;
    private static final int LARGEST_WRITE = 64 << 10;

    private final EpollLoop loop;
    private final Anchors anchors;
    private final Descriptor socket;
    private final EpollLoop.Watch socketWatch;
    private final Optional<OutputStream> input;
    private final List<Optional<Pipe.Reader>> outputs;

    /** The socket, the stage and the anchor, as far as each has not ended. */
    private final AtomicInteger unfinished = new AtomicInteger(1);

    private volatile @Nullable Receiver receiver;
    private volatile CompletableFuture<Void> stageGone = CompletableFuture.completedFuture(null);
    private Runnable dropAnchor = () -> {};
    private volatile boolean closed;

    JnrChannel(EpollLoop loop, Anchors anchors, Ends ends) {
        this.loop = loop;
        this.anchors = anchors;
        socket = ends.takeNear(Ends.CHANNEL).orElseThrow();
        socketWatch = loop.watch(socket, this::read);
        input = ends.takeNear(0).map(Pipe.Writer::new);
        outputs =
                List.of(ends.takeNear(1).map(Pipe.Reader::new), ends.takeNear(2).map(Pipe.Reader::new));
    }

    /** Collects the stage when it exits, and returns what completes then. */
    CompletableFuture<Void> follow(Pidfd stage) {
        CompletableFuture<Void> gone = new CompletableFuture<>();
        stageGone = gone;
        watchExit(stage, () -> gone.complete(null));
        return gone;
    }

    @Override
    public Optional<OutputStream> input() {
        return input;
    }

    @Override
    public Optional<InputStream> output(int stream) {
        return outputs.get(stream - 1).map(InputStream.class::cast);
    }

    @Override
    public OutputStream openWritingEnd(int stream) throws IOException {
        return outputs.get(stream - 1).orElseThrow().openWritingEnd();
    }

    @Override
    public void listen(Receiver listener) throws IOException {
        receiver = listener;
        loop.start(socketWatch);
    }

    @Override
    public synchronized void anchor(ProcessId process) {
        try {
            Pidfd pidfd = closed ? null : Pidfd.open(process);
            if (pidfd == null) {
                if (closed) {
                    anchors.poll(process);
                }
                endReading();
                return;
            }
            boolean first = anchors.add(process, pidfd);
            EpollLoop.Watch watch = watchExit(pidfd, () -> {
                anchors.remove(process, pidfd);
                endReading();
            });
            if (first && (pidfd.isChild() || adoptsOrphans())) {
                dropAnchor = () -> anchors.keep(process, pidfd, watch);
            } else {
                dropAnchor = () -> {
                    anchors.remove(process, pidfd);
                    watch.close();
                };
            }
        } catch (IOException e) {
            LOG.warn("Cannot follow process {}; its channel alone will tell of its end", process.pid(), e);
            anchors.poll(process);
        }
    }

    @Override
    public void write(ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            byte[] chunk = new byte[Math.min(bytes.remaining(), LARGEST_WRITE)];
            bytes.get(bytes.position(), chunk);
            int sent = (int) socket.attempt(
                    fd -> Linux.C.send(fd, chunk, chunk.length, Linux.MSG_NOSIGNAL | Linux.MSG_DONTWAIT));
            if (sent < 0) {
                sent = Carriers.spare(() -> socket.call(
                        "write to the init", fd -> Linux.C.send(fd, chunk, chunk.length, Linux.MSG_NOSIGNAL)));
            }
            bytes.position(bytes.position() + sent);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        socketWatch.cancel();
        endReading();
        socketWatch.close();
        dropAnchor.run();
        dropAnchor = () -> {};
    }

    /** What has arrived can still be read, and then the socket ends, even if a fork has copied its other end. */
    private void endReading() {
        socket.attempt(fd -> Linux.C.shutdown(fd, SHUT_RDWR));
    }

    private void read() {
        ByteBuffer buffer = loop.buffer();
        long count = socket.attempt(fd -> Linux.C.recv(fd, buffer, buffer.remaining(), Linux.MSG_DONTWAIT));
        if (count > 0) {
            Objects.requireNonNull(receiver).received(buffer.limit((int) count));
        } else if (count != -Errno.EAGAIN) {
            socketWatch.cancel();
            finishOne();
        }
    }

    private EpollLoop.Watch watchExit(Pidfd process, Runnable then) {
        EpollLoop.Watch[] watch = new EpollLoop.Watch[1];
        watch[0] = loop.watch(process.descriptor(), () -> {
            watch[0].cancel();
            then.run();
            // An init that dies before the stage becomes this JVM's child, if at all, only when the stage has gone too.
            var unused = stageGone.thenRun(() -> {
                process.collect();
                watch[0].close();
                finishOne();
            });
        });
        unfinished.incrementAndGet();
        try {
            loop.start(watch[0]);
        } catch (IOException e) {
            LOG.warn("Cannot watch a process", e);
            unfinished.decrementAndGet();
            process.close();
            stageGone.complete(null);
        }
        return watch[0];
    }

    private void finishOne() {
        if (unfinished.decrementAndGet() == 0 && !closed) {
            Objects.requireNonNull(receiver).closed();
        }
    }

    private static boolean adoptsOrphans() {
        int[] subreaper = new int[1];
        Linux.C.prctl(PR_GET_CHILD_SUBREAPER, subreaper, 0, 0, 0);
        return subreaper[0] != 0 || ProcessHandle.current().pid() == 1;
    }
}
