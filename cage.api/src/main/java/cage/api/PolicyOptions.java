package cage.api;

import static cage.api.OptionValues.addBind;
import static cage.api.OptionValues.mounts;
import static cage.api.OptionValues.network;
import static cage.api.OptionValues.number;
import static cage.api.OptionValues.parsePorts;
import static cage.api.OptionValues.resolve;
import static cage.api.OptionValues.truth;
import static cage.api.OptionValues.words;

import cage.api.SandboxPolicy.Builder;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The table of policy options. A new setting needs one row here to reach every command, profile and listing. */
final class PolicyOptions {
    static final List<PolicyOption> ALL = List.of(
            one(
                    "isolation",
                    "namespaces|landlock|auto",
                    "Confines with namespaces (default), without them, or as the host allows.",
                    (policy, name) -> policy.isolation(Isolation.named(name)),
                    SandboxPolicy::isolation),
            bind(Mount.Kind.READ_ONLY, "Shows a host file or folder read-only, at DEST or at its own path."),
            bind(Mount.Kind.WRITABLE, "Shows a host file or folder as writable."),
            bind(Mount.Kind.COPY_ON_WRITE, "Shows a host folder as writable and leaves it untouched."),
            one(
                    "keep-changes",
                    "NAME",
                    "Keeps the copy-on-write changes under a name, and goes on from those kept.",
                    Builder::keepChanges,
                    SandboxPolicy::keepChanges),
            many(
                    "hide",
                    "PATH",
                    "Shows a path inside as empty; a relative one starts at --chdir.",
                    Builder::hide,
                    SandboxPolicy::hide),
            many(
                    "protect",
                    "PATH",
                    "Makes a path inside read-only; a relative one starts at --chdir.",
                    Builder::protect,
                    SandboxPolicy::protect),
            many(
                    "tmpfs",
                    "DEST[:SIZE]",
                    "Adds an empty folder in memory, of 512M unless a size is given.",
                    OptionValues::addTmpfs,
                    policy -> mounts(policy, Mount.Kind.TMPFS)),
            path(
                    "rootfs",
                    "DIR|ARCHIVE",
                    "Uses a folder or a tar file as the root.",
                    Builder::rootfs,
                    SandboxPolicy::rootfs),
            new PolicyOption(
                    "image",
                    "REF",
                    "Uses a container image as the root: NAME[:TAG], oci:DIR[:TAG], oci-archive:FILE or"
                            + " docker-archive:FILE.",
                    false,
                    (policy, reference, base) -> policy.image(ImageReference.parse(reference, base)),
                    policy -> policy.image().stream().map(Object::toString).toList()),
            one(
                    "pull",
                    "missing|always|never",
                    "Sets when the image is fetched (default missing).",
                    (policy, when) -> policy.pull(PullPolicy.named(when)),
                    policy -> Optional.of(policy.pull())),
            flag(
                    "writable-root",
                    "Lets the command write in its root, and leaves the root untouched.",
                    Builder::writableRoot,
                    SandboxPolicy::writableRoot),
            flag(
                    "fake-root",
                    "Runs as uid 0, whose changes of owner and identity seem to succeed.",
                    Builder::fakeRoot,
                    SandboxPolicy::fakeRoot),
            flag(
                    "no-proc",
                    "Mounts no /proc, for containers that allow no fresh one.",
                    (policy, on) -> policy.mountProc(!on),
                    policy -> !policy.mountProc()),
            new PolicyOption(
                    "chdir",
                    "DIR",
                    "Sets the working directory: a path inside, or . for the caller's own.",
                    false,
                    Builder::directory,
                    policy -> policy.directory().stream().toList()),
            many("env", "KEY=VALUE", "Sets a variable.", OptionValues::addVariable, policy -> List.of()),
            many(
                    "keep-env",
                    "KEY",
                    "Passes on one of the caller's variables.",
                    Builder::keepEnv,
                    policy -> Stream.concat(policy.env().keySet().stream(), policy.keepEnv().stream())
                            .toList()),
            one("hostname", "NAME", "Sets the host name.", Builder::hostname, policy -> Optional.of(policy.hostname())),
            user(
                    "user",
                    "Sets the identity inside the sandbox (default 1000, or the image's).",
                    Builder::user,
                    policy -> policy.hasUser() ? Optional.of(policy.user()) : Optional.empty()),
            user(
                    "host-user",
                    "Sets the identity on the host when the caller is root (default 65530).",
                    Builder::hostUser,
                    SandboxPolicy::hostUser),
            flag(
                    "no-pid-namespace",
                    "Shows the host's processes; descendants can outlive the command.",
                    (policy, on) -> policy.pidNamespace(!on),
                    policy -> !policy.pidNamespace()),
            flag(
                    "new-session",
                    "Leaves the caller's session and process group.",
                    Builder::newSession,
                    SandboxPolicy::newSession),
            one(
                    "network",
                    "none|host|filtered",
                    "Gives only a private loopback (default), the host's network, or the hosts that are named.",
                    (policy, mode) -> policy.changeNetwork(network -> network.withModeOf(network(mode))),
                    policy -> Optional.of(policy.network().mode())),
            rules(
                    "allow-host",
                    "HOST[:PORT]",
                    "Allows a host, or *.NAME; the port is 443 unless given.",
                    Network::allow,
                    Network::allowed),
            rules("deny-host", "HOST[:PORT]", "Denies a host, whatever allows it.", Network::deny, Network::denied),
            rules(
                    "host-service",
                    "NAME:PORT[=HOST:PORT]",
                    "Shows a port of the host's loopback, or any server, under a name.",
                    Network::hostService,
                    Network::hostServices),
            rules(
                    "publish",
                    "[ADDR:]PORT:PORT",
                    "Leads a port of the host to one in the sandbox.",
                    Network::publish,
                    Network::published),
            rules(
                    "secret",
                    "VAR@HOST[:HEADER]",
                    "Lets requests to one host carry a variable that the command never sees.",
                    Network::secret,
                    Network::secrets),
            path(
                    "network-log",
                    "FILE",
                    "Appends a line of JSON for each connection.",
                    (policy, file) -> policy.changeNetwork(network -> network.log(HostPath.of(file))),
                    policy -> policy.network().log()),
            flag(
                    "own-gateway",
                    "Filters the network in a JVM of its own, which outlives the caller.",
                    (policy, on) -> policy.changeNetwork(network -> network.ownGateway(on)),
                    policy -> policy.network().ownGateway()),
            ports("connect-ports", "Limits the TCP ports to connect to.", Network::connectOnly, Network::connectPorts),
            ports("bind-ports", "Limits the TCP ports to bind.", Network::bindOnly, Network::bindPorts),
            many(
                    "deny-syscalls",
                    "NAME[,NAME]",
                    "Denies further system calls.",
                    (policy, names) -> words(names).forEach(policy::denySyscalls),
                    SandboxPolicy::denySyscalls),
            many(
                    "allow-syscalls",
                    "GROUP[,GROUP]",
                    "Allows groups of system calls back: " + SyscallGroup.all() + ".",
                    (policy, names) -> words(names).map(SyscallGroup::named).forEach(policy::allowSyscalls),
                    SandboxPolicy::allowSyscalls),
            duration("timeout", "Limits wall time.", Builder::timeout, SandboxPolicy::timeout),
            duration(
                    "grace",
                    "Sets the time between SIGTERM and the kill (default 2s).",
                    Builder::grace,
                    policy -> Optional.of(policy.grace())),
            duration(
                    "cpu-time",
                    "Limits the CPU time of all processes together.",
                    Builder::cpuTime,
                    SandboxPolicy::cpuTime),
            size("memory", "Limits the memory of all processes together.", Builder::memory, SandboxPolicy::memory),
            count("processes", "Limits processes and threads (4096).", Builder::processes, SandboxPolicy::processes),
            size("max-output", "Limits stdout and stderr together.", Builder::maxOutput, SandboxPolicy::maxOutput),
            size("file-size", "Limits the size of each file written.", Builder::fileSize, SandboxPolicy::fileSize),
            size("stack", "Sets each process's stack size.", Builder::stack, SandboxPolicy::stack),
            count("open-files", "Limits each process's open files.", Builder::openFiles, SandboxPolicy::openFiles),
            size(
                    "cow-size",
                    "Limits the copy-on-write layers (default 1G).",
                    Builder::cowSize,
                    policy -> OptionalLong.of(policy.cowSize())),
            one(
                    "cpus",
                    "CPU[,CPU]",
                    "Pins the sandbox to these processors, such as 0-3; it is not a count.",
                    Builder::cpus,
                    policy -> policy.cpus().isEmpty() ? Optional.empty() : Optional.of(CpuLists.format(policy.cpus()))),
            path(
                    "cgroup",
                    "DIR",
                    "Enforces limits exactly, under a delegated cgroup v2.",
                    Builder::cgroup,
                    SandboxPolicy::cgroup),
            flag(
                    "require-cgroup",
                    "Fails without a cgroup, rather than sample.",
                    Builder::requireCgroup,
                    SandboxPolicy::requireCgroup),
            many(
                    Labels.OPTION,
                    "KEY=VALUE",
                    "Sets a label, for ps, events and the log.",
                    Labels::add,
                    policy -> Labels.format(policy.labels())));

    private interface UserSetter {
        void set(Builder policy, int uid, int gid);
    }

    private PolicyOptions() {}

    private static PolicyOption one(
            String name,
            String syntax,
            String help,
            BiConsumer<Builder, String> set,
            Function<SandboxPolicy, Optional<?>> get) {
        return new PolicyOption(
                name,
                syntax,
                help,
                false,
                (policy, value, base) -> set.accept(policy, value),
                policy -> get.apply(policy).stream().map(Object::toString).toList());
    }

    private static PolicyOption many(
            String name,
            String syntax,
            String help,
            BiConsumer<Builder, String> set,
            Function<SandboxPolicy, Collection<?>> get) {
        return new PolicyOption(
                name,
                syntax,
                help,
                true,
                (policy, value, base) -> set.accept(policy, value),
                policy -> get.apply(policy).stream().map(Object::toString).toList());
    }

    private static PolicyOption bind(Mount.Kind kind, String help) {
        return new PolicyOption(
                kind.name(),
                "SRC[:DEST]",
                help,
                true,
                (policy, value, base) -> addBind(policy, kind, value, base),
                policy -> mounts(policy, kind));
    }

    private static PolicyOption path(
            String name,
            String syntax,
            String help,
            BiConsumer<Builder, String> set,
            Function<SandboxPolicy, Optional<HostPath>> get) {
        return new PolicyOption(
                name,
                syntax,
                help,
                false,
                (policy, value, base) -> set.accept(policy, resolve(value, base)),
                policy -> get.apply(policy).stream().map(OptionValues::absolute).toList());
    }

    private static PolicyOption flag(
            String name, String help, BiConsumer<Builder, Boolean> set, Predicate<SandboxPolicy> get) {
        return one(
                name,
                "",
                help,
                (policy, value) -> set.accept(policy, truth(value)),
                policy -> Optional.of(get.test(policy)));
    }

    private static PolicyOption duration(
            String name,
            String help,
            BiConsumer<Builder, Duration> set,
            Function<SandboxPolicy, Optional<Duration>> get) {
        return one(
                name,
                "TIME",
                help,
                (policy, value) -> set.accept(policy, Units.parseDuration(value)),
                policy -> get.apply(policy).map(Units::formatDuration));
    }

    private static PolicyOption size(
            String name, String help, BiConsumer<Builder, Long> set, Function<SandboxPolicy, OptionalLong> get) {
        return one(
                name,
                "SIZE",
                help,
                (policy, value) -> set.accept(policy, Units.parseSize(value)),
                policy -> get.apply(policy).stream().mapToObj(Units::formatSize).findFirst());
    }

    private static PolicyOption count(
            String name, String help, BiConsumer<Builder, Integer> set, Function<SandboxPolicy, OptionalInt> get) {
        return one(
                name,
                "COUNT",
                help,
                (policy, value) -> set.accept(policy, number(value)),
                policy -> get.apply(policy).stream().boxed().findFirst());
    }

    private static PolicyOption user(
            String name, String help, UserSetter set, Function<SandboxPolicy, Optional<?>> get) {
        return one(
                name,
                "UID[:GID]",
                help,
                (policy, value) -> {
                    String[] ids = value.split(":", 2);
                    set.set(policy, number(ids[0]), number(ids[ids.length - 1]));
                },
                get);
    }

    private static PolicyOption rules(
            String name,
            String syntax,
            String help,
            BiFunction<Network, String, Network> add,
            Function<Network, List<?>> get) {
        return many(
                name,
                syntax,
                help,
                (policy, rule) -> policy.changeNetwork(network -> add.apply(network, rule)),
                policy -> get.apply(policy.network()));
    }

    private static PolicyOption ports(
            String name,
            String help,
            BiFunction<Network, int[], Network> set,
            Function<Network, Optional<List<Integer>>> get) {
        return one(
                name,
                "PORT[,PORT]|none",
                help,
                (policy, value) -> policy.changeNetwork(network -> set.apply(network, parsePorts(value))),
                policy -> get.apply(policy.network()).map(OptionValues::formatPorts));
    }
}
