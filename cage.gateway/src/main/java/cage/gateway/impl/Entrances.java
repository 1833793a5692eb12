package cage.gateway.impl;

import cage.gateway.io.impl.Scope;
import cage.gateway.io.impl.Watched;
import io.netty.channel.unix.Socket;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** The sockets at which a switchboard's work arrives, by what each is for. They pass from one gateway to the next. */
final class Entrances {
    private final Map<String, Watched> inherited = new HashMap<>();
    private final Map<String, Watched> served = new HashMap<>();

    Entrances(Scope scope, Map<String, Socket> estate) {
        estate.forEach((purpose, socket) -> inherited.put(purpose, new Watched(scope, socket)));
    }

    /** Returns the earlier gateway's socket for a purpose, once. It is bound already. */
    Optional<Watched> claim(String purpose) {
        return Optional.ofNullable(inherited.remove(purpose));
    }

    /** Notes one that has its handler. */
    void add(String purpose, Watched socket) {
        served.put(purpose, socket);
    }

    /** While they are not attended, what arrives waits in the kernel. */
    void attend(boolean attended) {
        served.values().forEach(socket -> socket.keepReading(attended));
    }

    Map<String, Socket> sockets() {
        Map<String, Socket> sockets = new LinkedHashMap<>();
        served.forEach((purpose, watched) -> {
            if (watched.socket().isOpen()) {
                sockets.put(purpose, watched.socket());
            }
        });
        return sockets;
    }

    /** Leaves what waits to the gateway that has them too. */
    void leave() {
        served.values().forEach(Watched::close);
        served.clear();
    }
}
