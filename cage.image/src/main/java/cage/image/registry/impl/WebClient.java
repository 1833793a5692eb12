package cage.image.registry.impl;

import cage.api.Text;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketTimeoutException;
import java.util.Deque;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Sends requests over connections that it keeps, and follows redirects. */
final class WebClient {
    static final int MOST_REDIRECTS = 10;

    private static final int MOST_ORIGINS = 16;
    private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);

    private final Connector connector;
    private final Waits waits;
    private final Map<Origin, Deque<HttpLink>> idle = new ConcurrentHashMap<>();

    WebClient(Connector connector, Waits waits) {
        this.connector = connector;
        this.waits = waits;
    }

    /** The reply at the end of any redirects, and whether they all stayed at the first origin. */
    record Arrival(WebReply reply, boolean redirected, boolean atHome) {}

    Arrival follow(WebRequest first) throws IOException {
        WebRequest request = first;
        boolean atHome = true;
        for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
            WebReply reply = send(request);
            String location = reply.head().first("Location");
            if (!REDIRECTS.contains(reply.status()) || location.isEmpty()) {
                return new Arrival(reply, redirects > 0, atHome);
            }
            reply.close();
            request = request.movedTo(location);
            atHome &= request.origin().equals(first.origin());
        }
        throw new IOException(first.origin() + " redirects in a loop, or more than " + MOST_REDIRECTS + " times");
    }

    WebReply send(WebRequest request) throws IOException {
        waits.check();
        Deque<HttpLink> links = idle.get(request.origin());
        HttpLink kept = links == null ? null : links.pollLast();
        if (kept != null) {
            try {
                return send(request, kept);
            } catch (TransientFailure e) {
                // A server may close an idle connection at any time, so only its silence counts against it.
                if (e.getCause() instanceof SocketTimeoutException) {
                    throw e;
                }
            }
        }
        return send(request, connector.connect(request.origin()));
    }

    private WebReply send(WebRequest request, HttpLink link) throws IOException {
        try {
            return new WebReply(this, link, request, link.send(request));
        } catch (IOException e) {
            link.close();
            throw failure(request.origin(), e);
        }
    }

    void keep(Origin origin, HttpLink link) {
        if (idle.size() < MOST_ORIGINS || idle.containsKey(origin)) {
            idle.computeIfAbsent(origin, key -> new ConcurrentLinkedDeque<>()).addLast(link);
        } else {
            link.close();
        }
    }

    /** Returns what to throw for the failure of a connection. */
    IOException failure(Origin origin, IOException cause) throws IOException {
        waits.check();
        String message = "no whole reply from " + origin + ": " + Text.printable(String.valueOf(cause.getMessage()));
        return cause instanceof ProtocolException
                ? new IOException(message, cause)
                : new TransientFailure(message, cause);
    }
}
