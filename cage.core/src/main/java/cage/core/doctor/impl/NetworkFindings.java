package cage.core.doctor.impl;

import cage.api.Finding;
import cage.api.HostRule;
import cage.api.Network;
import cage.api.Suggestion;
import cage.core.spi.AddressRange;
import cage.core.spi.Errno;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a command tried on the network. The host's listeners are read from {@code /proc}: nothing connects to them. */
final class NetworkFindings {
    private static final int NAME_SERVER = 53;
    private static final String LISTENING = "0A";
    private static final String UNCONNECTED = "07";
    private static final String LOCALHOST = "localhost";
    private static final String ONLY_TCP = "a filtered network carries no UDP";
    private static final String OWN_LOOPBACK = "the sandbox has a loopback of its own, without the host's servers";

    private final View view;
    private final Network network;
    private final Observations seen;
    private final List<Endpoint> endpoints;
    private final RuleProposals proposals;
    private final boolean succeeded;
    private final List<Finding> findings = new ArrayList<>();

    private NetworkFindings(View view, Observations seen, boolean succeeded) {
        this.view = view;
        this.seen = seen;
        this.succeeded = succeeded;
        network = view.policy().network();
        endpoints = seen.endpoints.toList();
        proposals = new RuleProposals(view.policy());
    }

    /**
     * Returns them.
     *
     * @param range the addresses that stand for names, if the network is filtered
     */
    static List<Finding> of(View view, Optional<AddressRange> range, Observations seen, boolean succeeded) {
        NetworkFindings all = new NetworkFindings(view, seen, succeeded);
        if (!all.network.mode().equals("host")) {
            Set<Integer> own = all.endpoints.stream()
                    .filter(endpoint -> endpoint.listens() && endpoint.errno() == 0)
                    .map(Endpoint::port)
                    .collect(Collectors.toSet());
            all.addNames(own.contains(NAME_SERVER));
            all.addAddresses(range, own);
        }
        all.addPorts(false, "connect-ports", all.network.connectPorts());
        all.addPorts(true, "bind-ports", all.network.bindPorts());
        all.addAbstract();
        return all.findings;
    }

    private void addNames(boolean hasOwnNameServer) {
        Mentions mentions = Mentions.of(view);
        List<Setback> setbacks = new ArrayList<>(seen.setbacks.toList());
        if (!network.isFiltered() && !hasOwnNameServer) {
            for (String name : seen.names.toList()) {
                setbacks.add(Setback.lookup(name, "the name cannot be looked up, since the sandbox has no network"));
            }
        }
        // Under landlock isolation a lookup ends at its socket, before it has a name.
        if (!network.isFiltered() && seen.deniedDatagram && !succeeded) {
            for (String name : mentions.hostsOfUrls()) {
                setbacks.add(Setback.lookup(name, "the command was given its URL, and the sandbox has no network"));
            }
        }
        findings.addAll(NameFindings.of(network, setbacks, mentions, proposals, succeeded));
        addDeniedSockets(!setbacks.isEmpty());
    }

    private void addDeniedSockets(boolean hasNames) {
        if (network.isFiltered() && seen.deniedDatagram) {
            findings.add(Finding.builder(
                            Finding.Kind.NETWORK, "UDP", ONLY_TCP + ", and landlock isolation has no UDP sockets")
                    .minor(succeeded || hasNames)
                    .build());
        } else if (!network.isFiltered() && seen.deniedInternet) {
            boolean blind = seen.deniedDatagram && !hasNames;
            findings.add(Finding.builder(
                            Finding.Kind.NETWORK,
                            "TCP/IP",
                            "landlock isolation has no TCP or UDP sockets, not even on loopback; "
                                    + (seen.deniedDatagram
                                            ? "with a filtered network it has TCP, and this report names the hosts"
                                            : "use a Unix socket, a named host-service, or namespaces"))
                    .remedy(blind ? List.of(Suggestion.of("network", "filtered")) : List.of())
                    .minor(succeeded || hasNames)
                    .build());
        }
    }

    private void addAddresses(Optional<AddressRange> range, Set<Integer> own) {
        Set<Integer> servers = endpoints.isEmpty() ? Set.of() : portsOfHost("tcp", LISTENING);
        Set<Integer> receivers = endpoints.isEmpty() ? Set.of() : portsOfHost("udp", UNCONNECTED);
        boolean hasNames = !seen.names.toList().isEmpty();
        // The C library connects to port 0 only to sort addresses.
        for (Endpoint endpoint : endpoints) {
            int port = endpoint.port();
            boolean ofAName = range.filter(endpoint::isIn).isPresent();
            boolean isLookup = port == NAME_SERVER && (range.isPresent() ? ofAName : hasNames);
            if (port == 0 || (isLookup && !endpoint.listens())) {
                continue;
            }
            if (endpoint.listens()) {
                addServer(endpoint);
            } else if (ofAName) {
                if (isDatagram(endpoint)) {
                    addUnreachable("UDP to port " + port, ONLY_TCP);
                }
            } else if (!endpoint.local()) {
                addUnreachable(endpoint.toString(), endpoint.datagram() ? ONLY_TCP : onlyNames(endpoint));
            } else if (!own.contains(port) && !isHostService(endpoint)) {
                if (isDatagram(endpoint) && (receivers.contains(port) || port == NAME_SERVER)) {
                    addUnreachable(endpoint.toString(), OWN_LOOPBACK + ", and " + ONLY_TCP);
                } else if (!isDatagram(endpoint) && servers.contains(port)) {
                    addHostsServer(endpoint);
                }
            }
        }
    }

    /** Where nothing listens, only a datagram socket can connect. Without namespaces, any can. */
    private boolean isDatagram(Endpoint endpoint) {
        int port = endpoint.port();
        boolean served = !endpoint.local()
                && (network.allowed().stream().anyMatch(rule -> rule.port().equals(OptionalInt.of(port)))
                        || network.secrets().stream().anyMatch(secret -> secret.port() == port)
                        || network.hostServices().stream().anyMatch(service -> service.port() == port));
        return endpoint.datagram() || (view.hasNamespaces() && endpoint.errno() == 0 && !served);
    }

    private boolean isHostService(Endpoint endpoint) {
        return network.hostServices().stream()
                .anyMatch(service -> service.name().equals(LOCALHOST) && service.port() == endpoint.port());
    }

    private void addServer(Endpoint endpoint) {
        int port = endpoint.port();
        if (network.published().stream().noneMatch(published -> published.port() == port)) {
            String detail = "a server inside can be reached only from inside";
            findings.add(proposals
                    .finding(endpoint.toString(), detail, "publish", port + ":" + port)
                    .minor(view.hasNamespaces() || succeeded)
                    .build());
        }
    }

    private void addHostsServer(Endpoint endpoint) {
        String subject = endpoint.toString();
        Optional<HostRule> denial = network.denied().stream()
                .filter(rule -> rule.covers(LOCALHOST, endpoint.port()))
                .findFirst();
        if (denial.isPresent()) {
            addUnreachable(subject, "the policy has deny-host " + denial.get());
        } else if (view.hasNamespaces() && endpoint.isLocalhost()) {
            findings.add(proposals
                    .finding(subject, OWN_LOOPBACK, "host-service", LOCALHOST + ":" + endpoint.port())
                    .warning("opens a server that may trust whoever can reach it", false)
                    .build());
        } else {
            addUnreachable(subject, onlyNames(endpoint));
        }
    }

    /** No rule helps a command that stays as it is. The host's network would, but not beside a rule. */
    private void addUnreachable(String subject, String detail) {
        Finding.Builder finding = Finding.builder(Finding.Kind.NETWORK, subject, detail);
        if (!network.isFiltered()) {
            finding.remedy(List.of(Suggestion.of("network", "host")))
                    .warning("opens all that the host can reach, its loopback too; --connect-ports narrows that", true);
        }
        findings.add(finding.build());
    }

    private static String onlyNames(Endpoint endpoint) {
        return "a filtered network leads only to names; have the command use one, given by --host-service NAME:"
                + endpoint.port() + "=" + endpoint;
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

    private static Set<Integer> portsOfHost(String protocol, String state) {
        return Stream.concat(rows(protocol), rows(protocol + "6"))
                .filter(row -> row.length > 3 && row[3].equals(state))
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
