package cage.gateway.http.impl;

import cage.gateway.spi.DeniedException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/** The requests of a connection that have no final response yet, which is all that its two directions share. */
final class Exchanges {
    static final int MOST_WAITING = 128;

    /** What a response's framing depends on. */
    enum Kind {
        PLAIN,
        HEAD,
        WEB_SOCKET
    }

    private final Deque<Kind> waiting = new ArrayDeque<>();
    private boolean upgraded;

    void add(Kind kind) throws DeniedException {
        if (waiting.size() == MOST_WAITING) {
            throw new DeniedException("more than " + MOST_WAITING + " requests wait for their responses");
        }
        waiting.add(kind);
    }

    Kind first() throws IOException {
        Kind kind = waiting.peekFirst();
        if (kind == null) {
            throw new IOException("the server sent a response that no request asked for");
        }
        return kind;
    }

    void answered() {
        waiting.removeFirst();
    }

    boolean awaitsUpgrade() {
        return waiting.peekLast() == Kind.WEB_SOCKET;
    }

    void upgrade() {
        answered();
        upgraded = true;
    }

    boolean isUpgraded() {
        return upgraded;
    }
}
