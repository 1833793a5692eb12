package cage.gateway.impl;

import cage.api.HostRule;
import cage.api.HostService;
import cage.api.Network;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** What a network's rules say of a name. */
final class HostFilter {
    /** Nothing else may reach a resolver, a proxy's request line or a certificate. */
    private static final Pattern NAME = Pattern.compile("(?=.{1,253}$)[a-z0-9_-]{1,63}(\\.[a-z0-9_-]{1,63})*");

    private final Network network;

    HostFilter(Network network) {
        this.network = network;
    }

    /** Returns the ports that may be reached. */
    Set<Integer> portsOf(String name) {
        Set<Integer> ports = new TreeSet<>();
        if (NAME.matcher(name).matches()) {
            network.allowed().stream()
                    .filter(rule -> rule.covers(name))
                    .forEach(rule -> rule.port().ifPresent(ports::add));
            network.hostServices().stream()
                    .filter(service -> service.name().equals(name))
                    .forEach(service -> ports.add(service.port()));
            network.secrets().stream()
                    .filter(secret -> secret.host().equals(name))
                    .forEach(secret -> ports.add(secret.port()));
            ports.removeIf(port -> network.denied().stream().anyMatch(rule -> rule.covers(name, port)));
        }
        return ports;
    }

    /** Says why a name that has no port is refused. */
    String whyNot(String name) {
        return denial(rule -> rule.covers(name)).orElse("no rule allows this name");
    }

    /** Says why a port that is not among a name's is refused. */
    String whyNot(String name, int port) {
        return denial(rule -> rule.covers(name, port)).orElse("no rule allows this port");
    }

    Optional<HostService> serviceAt(String name, int port) {
        return network.hostServices().stream()
                .filter(service -> service.name().equals(name) && service.port() == port)
                .findFirst();
    }

    boolean hasSecretFor(String name, int port) {
        return network.secrets().stream().anyMatch(secret -> secret.host().equals(name) && secret.port() == port);
    }

    private Optional<String> denial(Predicate<HostRule> applies) {
        return network.denied().stream().filter(applies).findFirst().map(rule -> "denied by deny-host " + rule);
    }
}
