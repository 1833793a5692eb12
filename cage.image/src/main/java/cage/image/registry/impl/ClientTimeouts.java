package cage.image.registry.impl;

import java.time.Duration;

/**
 * How long the client waits.
 *
 * @param connect for the lookup of a name, and for a connection with its handshake
 * @param stall for a reply's head, a document, or the next {@link #STRIDE} of a blob
 * @param helper for a credential helper
 * @param firstPause before the second attempt; it doubles with each further one
 * @param longestPause at a server's wish
 */
record ClientTimeouts(Duration connect, Duration stall, Duration helper, Duration firstPause, Duration longestPause) {
    /** The bytes that count as progress. TLS delivers up to this many at once. */
    static final int STRIDE = 16 * 1024;

    static final ClientTimeouts USUAL = new ClientTimeouts(
            Duration.ofSeconds(15),
            Duration.ofSeconds(30),
            Duration.ofSeconds(60),
            Duration.ofMillis(500),
            Duration.ofSeconds(60));

    static String words(Duration time) {
        return time.toSeconds() > 0 ? time.toSeconds() + " s" : time.toMillis() + " ms";
    }
}
