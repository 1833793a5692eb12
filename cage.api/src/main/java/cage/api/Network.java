package cage.api;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The network that a sandbox sees. Each method that adds a rule of a {@link #filtered()} network returns a filtered one,
 * and throws {@link IllegalArgumentException} for a malformed rule, or on {@link #host()}.
 */
public final class Network {
    /** How many rules of all kinds a network can have. */
    private static final int MOST_RULES = 1000;

    private static final Network NONE = new Network(new Parts("none"));
    private static final Network HOST = new Network(new Parts("host"));
    private static final Network FILTERED = new Network(new Parts("filtered"));

    /** A private copy that nothing changes. */
    private final Parts parts;

    private Network(Parts parts) {
        this.parts = parts;
    }

    /** A network of the sandbox's own with nothing but loopback. This is the default. */
    public static Network none() {
        return NONE;
    }

    /** The host's network, loopback included, with its name resolution and TLS trust. */
    public static Network host() {
        return HOST;
    }

    /**
     * A network of the sandbox's own, from which TCP connections leave only as its rules say. It needs the module
     * {@code cage.gateway}.
     */
    public static Network filtered() {
        return FILTERED;
    }

    /**
     * Allows hosts, each as {@code HOST[:PORT]}. The port is 443 unless given. {@code *.example.org} stands for all names
     * beneath {@code example.org}, and not for that one. No name may lead to a loopback, private or link-local address.
     */
    public Network allow(String... hosts) {
        return withRule(
                next -> next.allowed = plus(next.allowed, Stream.of(hosts).map(HostRule::allowing)));
    }

    /** Denies hosts, whatever else allows them. They are written as for {@link #allow}; no port means all. */
    public Network deny(String... hosts) {
        return withRule(next -> next.denied = plus(next.denied, Stream.of(hosts).map(HostRule::denying)));
    }

    /**
     * Shows a server at any address under a name, as {@code NAME:PORT[=HOST:PORT]}. Unless it is given, the server is that
     * port of the host's loopback.
     */
    public Network hostService(String service) {
        HostService added = HostService.parse(service);
        for (HostService other : parts.services) {
            refuseClash(other.name().equals(added.name()) && other.port() == added.port(), other, added);
        }
        return withRule(next -> next.services = plus(next.services, Stream.of(added)));
    }

    /**
     * Leads a port of the host to one on the sandbox's loopback, as {@code [ADDRESS:]HOST_PORT:PORT}. The address is
     * 127.0.0.1 unless given. The launch fails if that port is taken, and it is free again when the sandbox has ended.
     */
    public Network publish(String ports) {
        PublishedPort added = PublishedPort.parse(ports);
        for (PublishedPort other : parts.published) {
            refuseClash(other.onHost().equals(added.onHost()), other, added);
        }
        return withRule(next -> next.published = plus(next.published, Stream.of(added)));
    }

    /** Leads a port of the host's loopback to one on the sandbox's. */
    public Network publish(int hostPort, int port) {
        return publish(hostPort + ":" + port);
    }

    /**
     * Adds a {@link Secret} and allows its host, as {@code VARIABLE@HOST[:PORT][:HEADER]}. The header is
     * {@code Authorization} unless given, and the value is that of the caller's variable. It needs the module
     * {@code cage.gateway.http}.
     */
    public Network secret(String rule) {
        return with(Secret.parse(rule, null));
    }

    /** Like {@link #secret(String)}, with a value that is in no variable. */
    public Network secret(String rule, String value) {
        return with(Secret.parse(rule, Objects.requireNonNull(value, "value")));
    }

    /** Appends a line of JSON to a file of the host for each {@link Connection}. */
    public Network log(Path file) {
        return log(HostPath.of(file));
    }

    Network log(HostPath file) {
        return withRule(next -> next.log = file);
    }

    /**
     * Runs the gateway in a JVM of its own from the start, so that nothing that happens to the caller cuts a connection.
     * That slows the launch, and listeners hear of no connection.
     */
    public Network ownGateway(boolean own) {
        return own || parts.ownGateway ? withRule(next -> next.ownGateway = own) : this;
    }

    /**
     * Returns this network with TCP connections limited to the given ports, at any address; no ports allows none. The
     * launch fails on a kernel whose Landlock cannot enforce it (before Linux 6.7). UDP is not limited.
     */
    public Network connectOnly(int... ports) {
        return changed(next -> next.connectPorts = sorted(ports));
    }

    /** Like {@link #connectOnly}, for the TCP ports that may be bound. Port 0 stands for one that the kernel picks. */
    public Network bindOnly(int... ports) {
        return changed(next -> next.bindPorts = sorted(ports));
    }

    /** Returns {@code "none"}, {@code "host"} or {@code "filtered"}. Later releases may add modes. */
    public String mode() {
        return parts.mode;
    }

    /** Returns whether the mode is {@code "filtered"}. */
    public boolean isFiltered() {
        return parts.mode.equals(FILTERED.mode());
    }

    /** Returns what {@link #allow} added. */
    public List<HostRule> allowed() {
        return parts.allowed;
    }

    /** Returns what {@link #deny} added. */
    public List<HostRule> denied() {
        return parts.denied;
    }

    /** Returns what {@link #hostService} added. */
    public List<HostService> hostServices() {
        return parts.services;
    }

    /** Returns what {@link #publish(String)} added. */
    public List<PublishedPort> published() {
        return parts.published;
    }

    /** Returns what {@link #secret(String)} added. */
    public List<Secret> secrets() {
        return parts.secrets;
    }

    /** Returns the file for the log of connections. */
    public Optional<HostPath> log() {
        return Optional.ofNullable(parts.log);
    }

    /** Returns whether the gateway runs in a JVM of its own from the start. */
    public boolean ownGateway() {
        return parts.ownGateway;
    }

    /** Returns the TCP ports that may be connected to, in order, or empty if all may. */
    public Optional<List<Integer>> connectPorts() {
        return Optional.ofNullable(parts.connectPorts);
    }

    /** Returns the TCP ports that may be bound, in order, or empty if all may. */
    public Optional<List<Integer>> bindPorts() {
        return Optional.ofNullable(parts.bindPorts);
    }

    /** For the option {@code network}. The limits on ports stay, and so do the rules while the mode does. */
    Network withModeOf(Network other) {
        return mode().equals(other.mode())
                ? this
                : other.changed(next -> {
                    next.connectPorts = parts.connectPorts;
                    next.bindPorts = parts.bindPorts;
                });
    }

    private Network with(Secret added) {
        for (Secret other : parts.secrets) {
            if (other.variable().equals(added.variable()) && !other.value().equals(added.value())) {
                throw new IllegalArgumentException(
                        "the secret " + added.variable() + " has two values; give each a variable of its own");
            }
        }
        return withRule(next -> next.secrets = plus(next.secrets, Stream.of(added)));
    }

    private Network withRule(Consumer<Parts> change) {
        if (mode().equals(HOST.mode())) {
            throw new IllegalArgumentException(
                    "the host's network cannot be filtered; leave it out, or choose the network filtered first");
        }
        Network next = changed(change.andThen(copy -> copy.mode = FILTERED.mode()));
        if (next.parts.rules().stream().mapToInt(List::size).sum() > MOST_RULES) {
            throw new IllegalArgumentException(
                    "a network can have " + MOST_RULES + " rules; name hosts together, as *.example.org");
        }
        return next;
    }

    private Network changed(Consumer<Parts> change) {
        Parts next = new Parts(parts);
        change.accept(next);
        return new Network(next);
    }

    private static void refuseClash(boolean samePlace, Object earlier, Object added) {
        if (samePlace && !earlier.equals(added)) {
            throw new IllegalArgumentException(earlier + " and " + added + " take the same port; remove one");
        }
    }

    private static <T> List<T> plus(Collection<T> earlier, Stream<T> added) {
        Set<T> all = new LinkedHashSet<>(earlier);
        added.forEach(all::add);
        return List.copyOf(all);
    }

    private static List<Integer> sorted(int... ports) {
        return Arrays.stream(ports)
                .map(port -> Checks.range("a port", port, 0, 65_535))
                .distinct()
                .sorted()
                .boxed()
                .toList();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Network that && key().equals(that.key());
    }

    @Override
    public int hashCode() {
        return key().hashCode();
    }

    private List<Object> key() {
        return List.of(mode(), connectPorts(), bindPorts(), parts.rules(), log(), ownGateway());
    }

    @Override
    public String toString() {
        List<String> words = new ArrayList<>(List.of(mode()));
        List<String> kinds = List.of("allow ", "deny ", "host services ", "publish ", "secrets ");
        for (int i = 0; i < kinds.size(); i++) {
            if (!parts.rules().get(i).isEmpty()) {
                words.add(kinds.get(i) + parts.rules().get(i));
            }
        }
        connectPorts().ifPresent(ports -> words.add("connect " + ports));
        bindPorts().ifPresent(ports -> words.add("bind " + ports));
        return String.join(", ", words);
    }

    private static final class Parts {
        String mode;

        @Nullable
        List<Integer> connectPorts;

        @Nullable
        List<Integer> bindPorts;

        List<HostRule> allowed = List.of();
        List<HostRule> denied = List.of();
        List<HostService> services = List.of();
        List<PublishedPort> published = List.of();
        List<Secret> secrets = List.of();

        @Nullable
        HostPath log;

        boolean ownGateway;

        Parts(String mode) {
            this.mode = mode;
        }

        Parts(Parts other) {
            mode = other.mode;
            connectPorts = other.connectPorts;
            bindPorts = other.bindPorts;
            allowed = other.allowed;
            denied = other.denied;
            services = other.services;
            published = other.published;
            secrets = other.secrets;
            log = other.log;
            ownGateway = other.ownGateway;
        }

        List<List<?>> rules() {
            return List.of(allowed, denied, services, published, secrets);
        }
    }
}
