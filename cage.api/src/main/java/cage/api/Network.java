package cage.api;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The network that a sandbox sees. */
public final class Network {
    private static final Network NONE = new Network("none", null, null);
    private static final Network HOST = new Network("host", null, null);

    private final String mode;
    private final @Nullable List<Integer> connectPorts;
    private final @Nullable List<Integer> bindPorts;

    private Network(String mode, @Nullable List<Integer> connectPorts, @Nullable List<Integer> bindPorts) {
        this.mode = mode;
        this.connectPorts = connectPorts;
        this.bindPorts = bindPorts;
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
     * Returns this network with TCP connections limited to the given ports, at any address; no ports allows none. The
     * launch fails on a kernel whose Landlock cannot enforce it (before Linux 6.7). UDP is not limited.
     */
    public Network connectOnly(int... ports) {
        return new Network(mode, sorted(ports), bindPorts);
    }

    /** Like {@link #connectOnly}, for the TCP ports that may be bound. Port 0 stands for one that the kernel picks. */
    public Network bindOnly(int... ports) {
        return new Network(mode, connectPorts, sorted(ports));
    }

    /** Returns {@code "none"} or {@code "host"}. Later releases may add modes. */
    public String mode() {
        return mode;
    }

    /** Returns the TCP ports that may be connected to, in order, or empty if all may. */
    public Optional<List<Integer>> connectPorts() {
        return Optional.ofNullable(connectPorts);
    }

    /** Returns the TCP ports that may be bound, in order, or empty if all may. */
    public Optional<List<Integer>> bindPorts() {
        return Optional.ofNullable(bindPorts);
    }

    Network withPortsOf(Network other) {
        return new Network(mode, other.connectPorts, other.bindPorts);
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
        return other instanceof Network that
                && mode.equals(that.mode)
                && Objects.equals(connectPorts, that.connectPorts)
                && Objects.equals(bindPorts, that.bindPorts);
    }

    @Override
    public int hashCode() {
        return Objects.hash(mode, connectPorts, bindPorts);
    }

    @Override
    public String toString() {
        return mode
                + (connectPorts == null ? "" : ", connect " + connectPorts)
                + (bindPorts == null ? "" : ", bind " + bindPorts);
    }
}
