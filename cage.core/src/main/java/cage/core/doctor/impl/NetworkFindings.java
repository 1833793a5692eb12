package cage.core.doctor.impl;

import cage.api.Finding;
import cage.api.Network;
import cage.api.Suggestion;
import cage.core.spi.Errno;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a command tried on the network. The host's listeners are read from {@code /proc}: nothing connects to them. */
final class NetworkFindings {
    private static final int NAME_SERVER = 53;
    private static final String LISTENING = "0A";
    private static final String UNCONNECTED = "07";

    private final List<Endpoint> endpoints;
    private final List<Finding> findings = new ArrayList<>();

    private NetworkFindings(List<Endpoint> endpoints) {
        this.endpoints = endpoints;
    }

    static List<Finding> of(Network network, Observations seen, boolean succeeded) {
        NetworkFindings all = new NetworkFindings(seen.endpoints.toList());
        if (seen.deniedInternet) {
            all.findings.add(Finding.builder(
                            Finding.Kind.NETWORK,
                            "TCP/IP",
                            "landlock isolation has no TCP or UDP sockets, not even on loopback; use a Unix socket, or"
                                    + " namespaces")
                    .minor(succeeded)
                    .build());
        }
        if (!network.mode().equals("host")) {
            all.addIsolated(seen.names.toList());
        }
        all.addPorts(false, "connect-ports", network.connectPorts());
        all.addPorts(true, "bind-ports", network.bindPorts());
        all.addAbstract();
        return all.findings;
    }

    private void addIsolated(List<String> names) {
        Set<Integer> own = endpoints.stream()
                .filter(endpoint -> endpoint.listens() && endpoint.errno() == 0)
                .map(Endpoint::port)
                .collect(Collectors.toSet());
        Set<Integer> hosts = endpoints.isEmpty() ? Set.of() : portsOfHost();
        if (!own.contains(NAME_SERVER)) {
            names.forEach(
                    name -> isolated(name, "the name cannot be looked up, since the sandbox has no network", false));
        }
        // The C library connects to port 0 only to sort addresses.
        for (Endpoint endpoint : endpoints) {
            int port = endpoint.port();
            if (port == 0 || (port == NAME_SERVER && !endpoint.listens() && !names.isEmpty())) {
                continue;
            }
            if (endpoint.listens()) {
                isolated(endpoint.toString(), "a server inside can be reached only from inside", true);
            } else if (!endpoint.local()) {
                isolated(endpoint.toString(), "the sandbox has no network", false);
            } else if (!own.contains(port) && (hosts.contains(port) || port == NAME_SERVER)) {
                isolated(
                        endpoint.toString(),
                        "the sandbox has a loopback of its own, without the host's servers",
                        false);
            }
        }
    }

    private void isolated(String subject, String detail, boolean minor) {
        findings.add(Finding.builder(Finding.Kind.NETWORK, subject, detail)
                .remedy(List.of(Suggestion.of("network", "host")))
                .warning("opens all that the host can reach, its loopback too; --connect-ports narrows that", false)
                .minor(minor)
                .build());
    }

    private void addPorts(boolean listens, String option, Optional<List<Integer>> allowed) {
        if (allowed.isEmpty()) {
            return;
        }
        List<Endpoint> refused = endpoints.stream()
                .filter(endpoint -> endpoint.listens() == listens && endpoint.errno() == Errno.EACCES)
                .filter(endpoint -> !endpoint.isAbstract() && !allowed.get().contains(endpoint.port()))
                .limit(Examiner.MOST_OF_A_KIND)
                .toList();
        // A further value replaces the first, so each remedy has all the ports.
        Set<Integer> ports = new TreeSet<>(allowed.get());
        refused.forEach(endpoint -> ports.add(endpoint.port()));
        String value = ports.stream().map(Object::toString).collect(Collectors.joining(","));
        for (Endpoint endpoint : refused) {
            findings.add(
                    Finding.builder(Finding.Kind.NETWORK, endpoint.toString(), "the port is not among the " + option)
                            .remedy(List.of(Suggestion.of(option, value)))
                            .build());
        }
    }

    private void addAbstract() {
        List<String> refused = endpoints.stream()
                .filter(endpoint -> endpoint.isAbstract() && !endpoint.listens() && endpoint.errno() != 0)
                .map(Endpoint::host)
                .toList();
        Set<String> hosts = refused.isEmpty()
                ? Set.of()
                : rows("unix").map(row -> row[row.length - 1]).collect(Collectors.toSet());
        refused.stream()
                .filter(hosts::contains)
                .forEach(name -> findings.add(Finding.builder(
                                Finding.Kind.NETWORK,
                                name,
                                "it is an abstract socket of the host; have its server listen on a path, and bind that")
                        .build()));
    }

    private static Set<Integer> portsOfHost() {
        return Stream.of("tcp", "tcp6", "udp", "udp6")
                .flatMap(table -> rows(table)
                        .filter(row ->
                                row.length > 3 && row[3].equals(table.startsWith("tcp") ? LISTENING : UNCONNECTED)))
                .map(row -> Integer.parseInt(row[1].substring(row[1].indexOf(':') + 1), 16))
                .collect(Collectors.toSet());
    }

    private static Stream<String[]> rows(String table) {
        try {
            String text = new String(Files.readAllBytes(Path.of("/proc/net", table)), StandardCharsets.UTF_8);
            return text.lines().skip(1).map(line -> line.strip().split(" +", 8));
        } catch (IOException e) {
            return Stream.empty(); // The kernel lacks this protocol.
        }
    }
}
