package cage.core.ceiling.impl;

import cage.api.CeilingException;
import cage.api.HostRule;
import cage.api.HostService;
import cage.api.Network;
import cage.api.PublishedPort;
import cage.api.SandboxPolicy;
import cage.api.Secret;
import java.util.List;
import java.util.Optional;
import java.util.function.BiPredicate;
import java.util.function.Function;

/** What a sandbox may reach and be reached by. The host's network is never a default. */
final class NetworkClause implements Clause {
    private final Wording wording;
    private final String mode;
    private final List<HostRule> allowed;
    private final List<HostRule> denied;
    private final List<HostService> services;
    private final List<PublishedPort> published;
    private final List<Secret> secrets;
    private final Optional<List<Integer>> connectPorts;
    private final Optional<List<Integer>> bindPorts;

    NetworkClause(Wording wording) throws CeilingException {
        this.wording = wording;
        allowed = rules("allow-host", Network::allowed);
        denied = rules("deny-host", Network::denied);
        services = rules("host-service", Network::hostServices);
        published = rules("publish", Network::published);
        secrets = rules("secret", Network::secrets);
        connectPorts = wording.policy("connect-ports")
                .flatMap(policy -> policy.network().connectPorts());
        bindPorts =
                wording.policy("bind-ports").flatMap(policy -> policy.network().bindPorts());
        boolean filters =
                List.of("allow-host", "deny-host", "host-service", "publish", "secret", "network-log").stream()
                        .anyMatch(wording::has);
        mode = wording.policy("network")
                .map(policy -> policy.network().mode())
                .orElse(filters ? Network.filtered().mode() : Network.none().mode());
        if (filters && !mode.equals(Network.filtered().mode()) && !(isHost(mode) && denied.isEmpty())) {
            throw wording.contradiction(
                    "network",
                    "network is " + mode
                            + ", but other keys are those of a filtered network; remove them, or set network to filtered");
        }
    }

    @Override
    public void fill(SandboxPolicy given, SandboxPolicy filled, SandboxPolicy.Builder policy) {
        Network network = filled.network();
        if (network.isFiltered()) {
            network = network.deny(denied.stream().map(Object::toString).toArray(String[]::new));
        } else if (isHost(network.mode())) {
            if (given.network().connectPorts().isEmpty() && connectPorts.isPresent()) {
                network = network.connectOnly(common(connectPorts.get(), network.connectPorts()));
            }
            if (given.network().bindPorts().isEmpty() && bindPorts.isPresent()) {
                network = network.bindOnly(common(bindPorts.get(), network.bindPorts()));
            }
        }
        policy.network(network);
    }

    @Override
    public void check(SandboxPolicy policy) throws CeilingException {
        Network network = policy.network();
        if (isHost(network.mode())) {
            if (!isHost(mode)) {
                throw wording.refusal("network", "the host's network");
            }
            checkPorts("connect-ports", connectPorts, network.connectPorts());
            checkPorts("bind-ports", bindPorts, network.bindPorts());
        } else if (network.isFiltered()) {
            checkFiltered(network);
        }
    }

    /** Where the host's network is granted with all its ports, a rule can only ask for less. */
    private void checkFiltered(Network network) throws CeilingException {
        if (!isHost(mode) || connectPorts.isPresent() || wording.has("allow-host")) {
            require("allow-host", allowed, network.allowed(), NetworkClause::covers);
        }
        if (!isHost(mode) || connectPorts.isPresent() || wording.has("host-service")) {
            require(
                    "host-service",
                    services,
                    network.hostServices(),
                    (own, asked) -> own.target().equals(asked.target()));
        }
        if (!isHost(mode) || bindPorts.isPresent() || wording.has("publish")) {
            require(
                    "publish",
                    published,
                    network.published(),
                    (own, asked) -> own.onHost().equals(asked.onHost()));
        }
        require(
                "secret",
                secrets,
                network.secrets(),
                (own, asked) -> own.toString().equals(asked.toString()));
        if (mode.equals(Network.none().mode())) {
            throw wording.refusal("network", "a filtered network");
        }
        if (!network.denied().containsAll(denied)) {
            throw wording.refusal("deny-host", "a filtered network without its deny-host");
        }
    }

    private void checkPorts(String key, Optional<List<Integer>> granted, Optional<List<Integer>> asked)
            throws CeilingException {
        if (granted.isPresent()) {
            require(
                    key,
                    granted.get(),
                    asked.orElseThrow(() -> wording.refusal(key, "the host's network without " + key)),
                    Integer::equals);
        }
    }

    private <T> void require(String key, List<T> granted, List<T> asked, BiPredicate<T, T> covers)
            throws CeilingException {
        for (T one : asked) {
            if (granted.stream().noneMatch(own -> covers.test(own, one))) {
                throw wording.refusal(key, key + " " + one);
            }
        }
    }

    private <T> List<T> rules(String key, Function<Network, List<T>> part) throws CeilingException {
        return wording.policies(key).stream()
                .flatMap(policy -> part.apply(policy.network()).stream())
                .toList();
    }

    /** As a name, {@code *.a.example.org} lies beneath just the wildcards that cover all that it does. */
    private static boolean covers(HostRule own, HostRule asked) {
        return own.covers(asked.host(), asked.port().orElseThrow());
    }

    private static boolean isHost(String mode) {
        return mode.equals(Network.host().mode());
    }

    private static int[] common(List<Integer> own, Optional<List<Integer>> earlier) {
        return own.stream()
                .filter(earlier.orElse(own)::contains)
                .mapToInt(Integer::intValue)
                .toArray();
    }
}
