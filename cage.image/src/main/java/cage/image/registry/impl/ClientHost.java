package cage.image.registry.impl;

import cage.api.proxies.Proxies;
import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.Map;

/**
 * All that the client takes from this machine and JVM.
 *
 * @param root the folder that holds {@code etc} and {@code run}
 */
record ClientHost(Map<String, String> environment, Path root, NameLookup names, Proxies proxies) {
    interface NameLookup {
        InetAddress[] addressesOf(String host) throws UnknownHostException;
    }

    static ClientHost actual() throws IOException {
        return new ClientHost(System.getenv(), Path.of("/"), InetAddress::getAllByName, Proxies.configured());
    }

    /** Returns the path that a variable names, unless it is unset or empty. */
    Path path(String variable, Path otherwise) {
        String value = environment.getOrDefault(variable, "");
        return value.isEmpty() ? otherwise : Path.of(value);
    }

    Path home() {
        return path("HOME", Path.of(System.getProperty("user.home")));
    }

    Path configHome() {
        return path("XDG_CONFIG_HOME", home().resolve(".config"));
    }
}
