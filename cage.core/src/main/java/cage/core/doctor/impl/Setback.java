package cage.core.doctor.impl;

import cage.api.Connection;
import java.net.InetAddress;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * A lookup or a connection that did not get through. Unlike a {@link Connection}, it equals its repeats.
 *
 * @param port empty for a lookup
 * @param denied false if the rules allow it, and the server was not reached
 */
record Setback(String host, OptionalInt port, boolean denied, String reason, Optional<InetAddress> address) {
    static Optional<Setback> of(Connection connection) {
        boolean denied = connection.verdict().equals(Connection.Verdict.DENIED);
        return denied || connection.verdict().equals(Connection.Verdict.FAILED)
                ? Optional.of(new Setback(
                        connection.host(),
                        connection.port(),
                        denied,
                        connection.reason().orElse("it " + (denied ? "was denied" : "failed")),
                        connection.address()))
                : Optional.empty();
    }

    static Setback lookup(String host, String reason) {
        return new Setback(host, OptionalInt.empty(), true, reason, Optional.empty());
    }

    String subject() {
        return port.isPresent() ? host + ":" + port.getAsInt() : host;
    }
}
