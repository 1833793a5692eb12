package cage.core.doctor.impl;

import cage.api.Finding;
import cage.api.HostRule;
import cage.api.HostService;
import cage.api.Network;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The hosts that a command asked for by name, and the rules that would let it reach them. No name is looked up here, since
 * a query would carry the command's text out of the sandbox.
 */
final class NameFindings {
    /** A query can hold any bytes. In a rule, a star would be a wildcard, a colon a port, and a leading dash an option. */
    private static final Pattern PLAIN = Pattern.compile("[a-z0-9][a-z0-9._-]*");

    /** The gateway names this option when it refuses a name for its address. */
    private static final String HOST_SERVICE = "host-service";

    private final Network network;
    private final Mentions mentions;
    private final RuleProposals proposals;
    private final boolean succeeded;
    private final List<Finding> findings = new ArrayList<>();

    private NameFindings(Network network, Mentions mentions, RuleProposals proposals, boolean succeeded) {
        this.network = network;
        this.mentions = mentions;
        this.proposals = proposals;
        this.succeeded = succeeded;
    }

    /** Those that the command was given come first, so that a flood of others does not push them out of the report. */
    static List<Finding> of(
            Network network, List<Setback> setbacks, Mentions mentions, RuleProposals proposals, boolean succeeded) {
        NameFindings all = new NameFindings(network, mentions, proposals, succeeded);
        setbacks.stream()
                .sorted(Comparator.comparing(
                        (Setback setback) -> mentions.ports(nameOf(setback)).isEmpty()))
                .forEach(all::add);
        return all.findings;
    }

    private void add(Setback setback) {
        String name = nameOf(setback);
        if (!setback.denied()) {
            findings.add(
                    bare(setback.subject(), setback.reason()).minor(succeeded).build());
        } else if (name.endsWith(".arpa")) {
            findings.add(bare(setback.subject(), "a sandbox cannot look up the name of an address")
                    .minor(true)
                    .build());
        } else if (!PLAIN.matcher(name).matches()) {
            findings.add(bare(setback.subject(), "no rule can name it").build());
        } else if (setback.port().isPresent()) {
            addPort(setback, name, setback.port().getAsInt(), setback.reason());
        } else {
            addLookup(setback, name);
        }
    }

    private void addLookup(Setback setback, String name) {
        Set<Integer> ports = mentions.ports(name);
        ports.forEach(port -> addPort(setback, name, port, setback.reason()));
        if (ports.isEmpty()) {
            addPort(setback, name, HostRule.DEFAULT_PORT, setback.reason() + "; the port is a guess");
        }
    }

    private void addPort(Setback setback, String name, int port, String detail) {
        Optional<HostRule> denial = network.denied().stream()
                .filter(rule -> rule.covers(name, port))
                .findFirst();
        Optional<HostService> service = network.hostServices().stream()
                .filter(known -> known.name().equals(name))
                .findFirst();
        Finding.Builder finding;
        if (denial.isPresent()) {
            finding = bare(setback.subject(), "the policy has deny-host " + denial.get());
        } else if (allows(name, port)) {
            finding = setback.address()
                    .filter(address -> setback.reason().contains(HOST_SERVICE))
                    .map(address -> privateServer(setback, name, port, address))
                    .orElseGet(() -> bare(setback.subject(), setback.reason()));
        } else if (service.isPresent()) {
            finding = hostService(setback, name, port, service.get().target().getHostString());
        } else {
            String rule = port == HostRule.DEFAULT_PORT ? name : name + ":" + port;
            finding = proposals.finding(setback.subject(), detail, "allow-host", rule);
        }
        findings.add(finding.build());
    }

    /** The rule has the address, so that whoever owns the name cannot lead it elsewhere afterwards. */
    private Finding.Builder privateServer(Setback setback, String name, int port, InetAddress address) {
        String text = address.getHostAddress().replaceFirst("%.*", "");
        String target = address instanceof Inet6Address ? "[" + text + "]" : text;
        return hostService(setback, name, port, target);
    }

    private Finding.Builder hostService(Setback setback, String name, int port, String target) {
        boolean linkLocal = target.matches("169\\.254\\.[0-9.]+|\\[fe[89ab][0-9a-f]:.*");
        return proposals
                .finding(
                        setback.subject(),
                        setback.reason(),
                        HOST_SERVICE,
                        name + ":" + port + "=" + target + ":" + port)
                .warning(
                        linkLocal
                                ? "opens a link-local address, where a cloud hands out the machine's credentials"
                                : "opens a server that may trust whoever can reach it",
                        linkLocal);
    }

    private boolean allows(String name, int port) {
        return network.allowed().stream().anyMatch(rule -> rule.covers(name, port))
                || network.secrets().stream().anyMatch(secret -> secret.host().equals(name) && secret.port() == port)
                || network.hostServices().stream()
                        .anyMatch(service -> service.name().equals(name) && service.port() == port);
    }

    private static String nameOf(Setback setback) {
        return setback.host().toLowerCase(Locale.ROOT);
    }

    private static Finding.Builder bare(String subject, String detail) {
        return Finding.builder(Finding.Kind.NETWORK, subject, detail);
    }
}
