package cage.image.registry.impl;

import java.io.Closeable;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;

/** Hands a body to a sink on the client's thread, so that no more is read than the sink has taken. */
final class ReplyBody implements HttpResponse.BodySubscriber<Void>, Closeable {
    interface Sink {
        void take(List<ByteBuffer> buffers) throws IOException;
    }

    private final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();
    private final CompletableFuture<@Nullable Void> end = new CompletableFuture<>();
    private @Nullable Sink sink;
    private volatile @Nullable IOException refusal;
    private long received;

    /** Lets the body flow, and returns its end. That fails with the client's own exception, which is not to be shown. */
    CompletableFuture<?> start(Sink to) {
        synchronized (this) {
            sink = to;
        }
        var unused = subscription.thenAccept(flow -> flow.request(Long.MAX_VALUE));
        return end;
    }

    synchronized long received() {
        return received;
    }

    /** Throws what the sink threw. */
    void checkSink() throws IOException {
        IOException thrown = refusal;
        if (thrown != null) {
            throw thrown;
        }
    }

    @Override
    public CompletionStage<Void> getBody() {
        return CompletableFuture.completedStage(null);
    }

    @Override
    public void onSubscribe(Flow.Subscription flow) {
        subscription.complete(flow);
    }

    @Override
    public void onNext(List<ByteBuffer> buffers) {
        try {
            synchronized (this) {
                if (sink != null) {
                    for (ByteBuffer buffer : buffers) {
                        received += buffer.remaining();
                    }
                    sink.take(buffers);
                }
            }
        } catch (IOException e) {
            refusal = e;
            close();
        }
    }

    @Override
    public void onError(Throwable failure) {
        end.completeExceptionally(failure);
    }

    @Override
    public void onComplete() {
        end.complete(null);
    }

    /** Closes the connection unless the body has ended. The sink is not called after this. */
    @Override
    public void close() {
        synchronized (this) {
            sink = null;
        }
        if (end.completeExceptionally(new IOException("closed"))) {
            var unused = subscription.thenAccept(Flow.Subscription::cancel);
        }
    }
}
