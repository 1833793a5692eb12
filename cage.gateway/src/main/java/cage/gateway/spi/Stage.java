package cage.gateway.spi;

import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One link in the chain between a sandbox and a server. Each method here passes its news on, so a subclass overrides
 * those that concern it, and calls {@code super} with whatever it has for the next stage in that direction.
 *
 * <p>All calls come on one thread, which many sandboxes share and nothing may block. A buffer is lent for the call, and
 * its readable bytes count as taken. A stage bounds what it keeps, and what it makes of one buffer. An exception resets
 * both sides, and its message is the connection's reason.
 */
public abstract class Stage {
    private @Nullable Stage towardsServer;
    private @Nullable Stage towardsSandbox;

    /** Creates one that is in no chain. */
    protected Stage() {}

    /** Joins stages, in their order from the sandbox to the server. The first and the last pass nothing outwards. */
    public static void chain(List<? extends Stage> stages) {
        for (int i = 1; i < stages.size(); i++) {
            Stage inner = stages.get(i - 1);
            Stage outer = stages.get(i);
            inner.towardsServer = outer;
            outer.towardsSandbox = inner;
        }
    }

    /** The way to the server is open. Nothing is read from the sandbox until this has passed through all stages. */
    public void serverReady() throws IOException {
        Objects.requireNonNull(towardsSandbox).serverReady();
    }

    /** Bytes on their way to the server. */
    public void fromSandbox(ByteBuf bytes) throws IOException {
        Objects.requireNonNull(towardsServer).fromSandbox(bytes);
    }

    /** Bytes on their way to the sandbox. */
    public void fromServer(ByteBuf bytes) throws IOException {
        Objects.requireNonNull(towardsSandbox).fromServer(bytes);
    }

    /** No more bytes will go to the server. The other direction stays open. */
    public void sandboxEnded() throws IOException {
        Objects.requireNonNull(towardsServer).sandboxEnded();
    }

    /** No more bytes will go to the sandbox. The other direction stays open. */
    public void serverEnded() throws IOException {
        Objects.requireNonNull(towardsSandbox).serverEnded();
    }

    /** Frees what it keeps. Each stage gets this once, however the connection ends, and passes nothing on. */
    public void close() {}
}
