package cage.api;

import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** A name and port in a filtered {@link Network} that leads to a server of the caller's choice, at any address. */
public final class HostService {
    private static final String SYNTAX = "NAME:PORT or NAME:PORT=HOST:PORT";

    private final String name;
    private final int port;
    private final String targetHost;
    private final int targetPort;

    private HostService(String name, int port, String targetHost, int targetPort) {
        this.name = name;
        this.port = port;
        this.targetHost = targetHost;
        this.targetPort = targetPort;
    }

    static HostService parse(String text) {
        String[] sides = HostNames.rule(text).split("=", 2);
        String[] inside = HostNames.fields(sides[0]);
        String[] outside = HostNames.fields(sides[sides.length - 1]);
        if (inside.length != 2 || outside.length != 2) {
            throw HostNames.malformed(SYNTAX, text);
        }
        String name = HostNames.name(inside[0]);
        String target = sides.length == 1 ? "localhost" : HostNames.server(outside[0]);
        if (name.endsWith(".localhost")) {
            throw new IllegalArgumentException(
                    "many programs never look up a name such as " + Text.quoted(name) + "; choose another");
        }
        return new HostService(name, HostNames.port(inside[1]), target, HostNames.port(outside[1]));
    }

    /** Returns the name inside the sandbox. */
    public String name() {
        return name;
    }

    /** Returns the port inside the sandbox. */
    public int port() {
        return port;
    }

    /** Returns the server, unresolved. An IPv6 address is in brackets. */
    public InetSocketAddress target() {
        return InetSocketAddress.createUnresolved(targetHost, targetPort);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof HostService && toString().equals(other.toString());
    }

    @Override
    public int hashCode() {
        return toString().hashCode();
    }

    /** Returns {@code NAME:PORT=HOST:PORT}. */
    @Override
    public String toString() {
        return name + ":" + port + "=" + targetHost + ":" + targetPort;
    }
}
