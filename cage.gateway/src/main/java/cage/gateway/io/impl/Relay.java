package cage.gateway.io.impl;

import cage.gateway.spi.Stage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.unix.Errors;
import java.io.IOException;
import java.nio.channels.NotYetConnectedException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Moves bytes between a sandbox's socket and another, through a chain of stages. A side is read only while the other has
 * taken all that came before. A half-close passes as one. So does a reset, which as ever drops what its reader has yet to get.
 */
public final class Relay {
    private final Scope scope;
    private final Side inner;
    private final Side outer;
    private final List<Stage> stages = new ArrayList<>();
    private final Stage first = new SandboxEnd();
    private final Stage last = new ServerEnd();
    private final CompletableFuture<Void> result = new CompletableFuture<>();
    private boolean ready;
    private boolean sandboxGone;

    /** Takes over two connected sockets, and stages in their order from the sandbox. */
    public Relay(Watched inside, Watched outside, List<Stage> between) {
        scope = inside.scope();
        inner = new Side(inside);
        outer = new Side(outside);
        stages.add(first);
        stages.addAll(between);
        stages.add(last);
        Stage.chain(stages);
    }

    /** Starts it. The result completes once both sockets are closed, and fails if they were reset. */
    public CompletableFuture<Void> start() {
        try {
            last.serverReady();
            advance();
        } catch (IOException | RuntimeException e) {
            cut(e);
        }
        return result;
    }

    /** The sandbox has no program left, so the relay ends once what they sent is on its way. */
    public void drain() {
        sandboxGone = true;
        try {
            advance();
        } catch (IOException | RuntimeException e) {
            cut(e);
        }
    }

    /** Resets both sides. If the way never opened, the sandbox's socket is untouched, and the caller's again. */
    public void cut(Throwable cause) {
        if (!result.isDone()) {
            release();
            result.completeExceptionally(cause);
        }
    }

    /** Returns whether the way to the server has opened, through all stages. */
    public boolean wasReady() {
        return ready;
    }

    public long sent() {
        return inner.read;
    }

    public long received() {
        return inner.written;
    }

    private void advance() throws IOException {
        if (result.isDone()) {
            return;
        }
        inner.passEndOn();
        outer.passEndOn();
        boolean whole = outer.outputEnded && (inner.outputEnded || (sandboxGone && inner.inputEnded));
        if (whole || inner.isLost(outer) || outer.isLost(inner)) {
            finish();
        } else {
            // A side that has failed takes all and drops it, since the other may read nothing until its write returns.
            inner.await(ready && outer.backlog.isEmpty());
            outer.await(inner.backlog.isEmpty());
        }
    }

    /** A side that has had all its bytes and their end is closed cleanly, whatever became of the other. */
    private void finish() throws IOException {
        for (Side side : List.of(inner, outer)) {
            if (side.outputEnded) {
                Streams.endCleanly(side.watched.socket());
            }
        }
        // A program that closes before the server's last words has lost nothing that it wanted.
        IOException loss = outer.failure != null ? outer.failure : outer.outputEnded ? null : inner.failure;
        if (loss != null) {
            cut(loss);
        } else {
            release();
            result.complete(null);
        }
    }

    private void release() {
        if (ready) {
            inner.close();
        }
        outer.close();
        stages.forEach(Stage::close);
    }

    private final class Side implements Watched.Handler {
        final Watched watched;
        final Queue<ByteBuf> backlog = new ArrayDeque<>(2);
        long read;
        long written;
        boolean inputEnded;
        boolean outputEnding;
        boolean outputEnded;

        @Nullable
        IOException failure;

        Side(Watched watched) {
            this.watched = watched;
        }

        @Override
        public void ready(boolean readable, boolean writable) throws IOException {
            if (writable) {
                flush();
            }
            if (readable) {
                take();
            }
            advance();
        }

        @Override
        public void failed(Throwable cause) {
            cut(cause);
        }

        void await(boolean mayRead) {
            boolean behind = !backlog.isEmpty();
            watched.await(this, mayRead && !inputEnded && !(behind && scope.isChoked()), behind);
        }

        boolean takesMore() {
            return backlog.isEmpty() && failure == null;
        }

        /** Returns whether it has failed, and the other side has all that it had sent or can take no more. */
        boolean isLost(Side other) {
            return failure != null && (other.failure != null || (inputEnded && other.backlog.isEmpty()) || !ready);
        }

        private void take() throws IOException {
            ByteBuf bytes;
            try {
                bytes = watched.read(scope.readSize());
            } catch (IOException e) {
                fail(e);
                bytes = null;
            }
            boolean isInner = equals(inner);
            if (bytes == null) {
                inputEnded = true;
                // A write that fails takes the error, and a read then finds only an end. After a real end it is EPIPE.
                if (failure == null || isBrokenPipe(failure)) {
                    if (isInner) {
                        first.sandboxEnded();
                    } else {
                        last.serverEnded();
                    }
                }
            } else if (bytes.isReadable()) {
                read += bytes.readableBytes();
                if (isInner) {
                    first.fromSandbox(bytes);
                } else {
                    last.fromServer(bytes);
                }
            }
        }

        void give(ByteBuf bytes) {
            if (takesMore()) {
                send(bytes);
            }
            if (bytes.isReadable() && failure == null) {
                scope.addBacklog(bytes.readableBytes());
                backlog.add(Unpooled.wrappedBuffer(ByteBufUtil.getBytes(bytes)));
            }
        }

        private void flush() {
            for (ByteBuf next = backlog.peek(); next != null; next = backlog.peek()) {
                send(next);
                if (next.isReadable()) {
                    return;
                }
                scope.addBacklog(-backlog.remove().capacity());
            }
        }

        private void send(ByteBuf bytes) {
            int before = bytes.readerIndex();
            try {
                watched.write(bytes);
            } catch (IOException e) {
                fail(e);
            }
            written += bytes.readerIndex() - before;
        }

        void passEndOn() {
            if (outputEnding && !outputEnded && takesMore()) {
                try {
                    watched.socket().shutdown(false, true);
                    outputEnded = true;
                } catch (IOException e) {
                    fail(e);
                } catch (NotYetConnectedException e) {
                    fail(new IOException("Connection reset by peer", e));
                }
            }
        }

        private void fail(IOException cause) {
            failure = failure == null ? cause : failure;
            dropBacklog();
        }

        void close() {
            dropBacklog();
            watched.close();
        }

        private void dropBacklog() {
            while (!backlog.isEmpty()) {
                scope.addBacklog(-backlog.remove().capacity());
            }
        }
    }

    private static boolean isBrokenPipe(IOException failure) {
        return failure instanceof Errors.NativeIoException known && known.expectedErr() == Errors.ERRNO_EPIPE_NEGATIVE;
    }

    private final class SandboxEnd extends Stage {
        @Override
        public void serverReady() {
            ready = true;
        }

        @Override
        public void fromServer(ByteBuf bytes) {
            inner.give(bytes);
        }

        @Override
        public void serverEnded() {
            inner.outputEnding = true;
        }
    }

    private final class ServerEnd extends Stage {
        @Override
        public void fromSandbox(ByteBuf bytes) {
            outer.give(bytes);
        }

        @Override
        public void sandboxEnded() {
            outer.outputEnding = true;
        }
    }
}
