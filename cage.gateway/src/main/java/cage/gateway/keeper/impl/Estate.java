package cage.gateway.keeper.impl;

import io.netty.channel.unix.Socket;
import java.util.List;
import java.util.Map;

/**
 * What a gateway leaves to the one that follows it. The sockets themselves move, so what waits at one is not lost, and
 * a published port is never free or shared.
 *
 * @param names those that have addresses, in their order
 * @param sockets where connections and questions arrive, by what each is for
 */
public record Estate(List<String> names, Map<String, Socket> sockets) {
    /** What a sandbox's first gateway starts with. */
    public static final Estate NONE = new Estate(List.of(), Map.of());
}
