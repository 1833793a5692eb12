package cage.image.registry.impl;

import java.io.IOException;
import java.util.Set;

/** Follows redirects. The JDK's client would take Authorization along, and to any address. */
final class WebClient {
    static final int MOST_REDIRECTS = 10;

    private static final Set<Integer> REDIRECTS = Set.of(301, 302, 303, 307, 308);

    private final Routes routes;

    WebClient(Routes routes) {
        this.routes = routes;
    }

    /** The reply at the end of any redirects, and whether they all stayed at the first origin. */
    record Arrival(WebReply reply, boolean redirected, boolean atHome) {}

    Arrival follow(WebRequest first) throws IOException {
        WebRequest request = first;
        boolean atHome = true;
        for (int redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
            WebReply reply = routes.send(request);
            String location = reply.header("Location");
            if (!REDIRECTS.contains(reply.status()) || location.isEmpty()) {
                return new Arrival(reply, redirects > 0, atHome);
            }
            reply.skip();
            request = request.movedTo(location);
            atHome &= request.origin().equals(first.origin());
        }
        throw new IOException(first.origin() + " redirects in a loop, or more than " + MOST_REDIRECTS + " times");
    }
}
