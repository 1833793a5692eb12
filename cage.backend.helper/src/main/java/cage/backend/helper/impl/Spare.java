package cage.backend.helper.impl;

import cage.core.spi.StreamSource;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A connection on which the helper has already made three pipes. It saves most commands a round trip. */
final class Spare {
    private static final Logger LOG = LoggerFactory.getLogger(Spare.class);

    private final SocketLoop loop;
    private @Nullable HelperConnection connection;

    Spare(SocketLoop loop) {
        this.loop = loop;
    }

    /** Returns it, if it has these streams and they are ready. */
    synchronized Optional<HelperConnection> take(List<StreamSource> streams) {
        HelperConnection ready = connection;
        if (ready == null || !ready.isAnswered() || !arePipes(streams)) {
            return Optional.empty();
        }
        connection = null;
        // The pipes are opened through the helper's pid, which after its death may be another process's.
        if (ready.succeeded() && !ready.helper().isGone()) {
            return Optional.of(ready);
        }
        ready.close();
        return Optional.empty();
    }

    /** Asks for a new one, unless there is one. Does not wait. */
    synchronized void renew(HelperProcess helper) {
        if (connection != null) {
            return;
        }
        try {
            connection = new HelperConnection(helper, loop);
            var unused = connection.send(HelperChannel.request(StreamSource.PIPES));
        } catch (IOException e) {
            LOG.trace("No pipes are made ahead", e);
            drop();
        }
    }

    synchronized void drop() {
        if (connection != null) {
            connection.close();
            connection = null;
        }
    }

    private static boolean arePipes(List<StreamSource> streams) {
        return streams.stream().allMatch(stream -> stream.kind() == StreamSource.Kind.PIPE);
    }
}
