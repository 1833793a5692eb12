package cage.api;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a sandbox is: its files, network, identity and limits.
 *
 * <p>{@link #defaults()} shows the host's installed programs read-only and none of its data, has no network, and sets
 * no time or memory limit. What a policy asks for is enforced, or the launch fails. Each getter returns what the
 * {@link Builder} method of the same name set; sizes are in bytes.
 */
public final class SandboxPolicy {
    /** The size of a tmpfs for which none is given, and of each of the default root's: 512 MiB. */
    public static final long DEFAULT_TMPFS_SIZE = 512L << 20;

    // A new setting needs a line here, a getter, a method of the builder and a row in PolicyOptions.
    private static final Setting<Optional<Isolation>> ISOLATION = new Setting<>(Optional.empty());
    private static final Setting<Optional<HostPath>> ROOTFS = new Setting<>(Optional.empty());
    private static final Setting<Optional<ImageReference>> IMAGE = new Setting<>(Optional.empty());
    private static final Setting<PullPolicy> PULL = new Setting<>(PullPolicy.MISSING);
    private static final Setting<Boolean> WRITABLE_ROOT = new Setting<>(false);
    private static final Setting<Boolean> FAKE_ROOT = new Setting<>(false);
    private static final Setting<Optional<String>> KEEP_CHANGES = new Setting<>(Optional.empty());
    private static final Setting<Set<String>> HIDE = new Setting<>(Set.of());
    private static final Setting<Set<String>> PROTECT = new Setting<>(Set.of());
    private static final Setting<Boolean> MOUNT_PROC = new Setting<>(true);
    private static final Setting<Optional<String>> DIRECTORY = new Setting<>(Optional.empty());
    private static final Setting<Network> NETWORK = new Setting<>(Network.none());
    private static final Setting<String> HOSTNAME = new Setting<>("sandbox");
    private static final Setting<Optional<User>> USER = new Setting<>(Optional.empty());
    private static final Setting<Optional<User>> HOST_USER = new Setting<>(Optional.empty());
    private static final Setting<Boolean> PID_NAMESPACE = new Setting<>(true);
    private static final Setting<Boolean> NEW_SESSION = new Setting<>(false);
    private static final Setting<Boolean> STOP_WITH_CALLER = new Setting<>(false);
    private static final Setting<Set<String>> DENY_SYSCALLS = new Setting<>(Set.of());
    private static final Setting<Set<SyscallGroup>> ALLOW_SYSCALLS = new Setting<>(Set.of());
    private static final Setting<Optional<Duration>> TIMEOUT = new Setting<>(Optional.empty());
    private static final Setting<Duration> GRACE = new Setting<>(Duration.ofSeconds(2));
    private static final Setting<Optional<Duration>> CPU_TIME = new Setting<>(Optional.empty());
    private static final Setting<OptionalLong> MEMORY = new Setting<>(OptionalLong.empty());
    private static final Setting<OptionalInt> PROCESSES = new Setting<>(OptionalInt.empty());
    private static final Setting<OptionalLong> MAX_OUTPUT = new Setting<>(OptionalLong.empty());
    private static final Setting<OptionalLong> FILE_SIZE = new Setting<>(OptionalLong.empty());
    private static final Setting<OptionalLong> STACK = new Setting<>(OptionalLong.empty());
    private static final Setting<OptionalInt> OPEN_FILES = new Setting<>(OptionalInt.empty());
    private static final Setting<Long> COW_SIZE = new Setting<>(1L << 30);
    private static final Setting<Optional<HostPath>> CGROUP = new Setting<>(Optional.empty());
    private static final Setting<Boolean> REQUIRE_CGROUP = new Setting<>(false);
    private static final Setting<Set<Integer>> CPUS = new Setting<>(Set.of());
    private static final Setting<Map<String, String>> LABELS = new Setting<>(Map.of());

    private static final User DEFAULT_USER = User.of(1000, 1000);
    private static final User ROOT_USER = User.of(0, 0);
    private static final SandboxPolicy DEFAULTS = builder().build();

    /** A private copy that nothing changes. */
    private final Builder values;

    /** Every launch asks for these, and they take longer to work out than all else that it needs of a policy. */
    private volatile @Nullable Map<String, List<String>> options;

    private SandboxPolicy(Builder values) {
        this.values = values;
    }

    /** Returns the default policy. */
    public static SandboxPolicy defaults() {
        return DEFAULTS;
    }

    /** Returns a builder that starts from the defaults. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns a builder that starts from this policy. */
    public Builder toBuilder() {
        return new Builder(values);
    }

    /** Returns the isolation, or empty for the JVM's default. */
    public Optional<Isolation> isolation() {
        return values.get(ISOLATION);
    }

    /** Returns the mounts sorted by target, so that each comes after any that holds it. */
    public List<Mount> mounts() {
        return List.copyOf(values.mounts);
    }

    /** Returns the name of the workspace that keeps the changes of the copy-on-write folders. */
    public Optional<String> keepChanges() {
        return values.get(KEEP_CHANGES);
    }

    /** Returns the hidden paths, as the sandbox names them. One is relative only until there is a working directory. */
    public Set<String> hide() {
        return values.get(HIDE);
    }

    /** Returns the protected paths, like {@link #hide}. */
    public Set<String> protect() {
        return values.get(PROTECT);
    }

    /** Returns the root, or empty for the default one. */
    public Optional<HostPath> rootfs() {
        return values.get(ROOTFS);
    }

    /** Returns the image that is the root. */
    public Optional<ImageReference> image() {
        return values.get(IMAGE);
    }

    /** Returns when the image is fetched. */
    public PullPolicy pull() {
        return values.get(PULL);
    }

    /** Returns whether the root has a layer that takes what is written to it. */
    public boolean writableRoot() {
        return values.get(WRITABLE_ROOT);
    }

    /** Returns whether the command is told that it is root, and that changes of owner and identity succeed. */
    public boolean fakeRoot() {
        return values.get(FAKE_ROOT);
    }

    /** Returns whether the sandbox has a {@code /proc}. */
    public boolean mountProc() {
        return values.get(MOUNT_PROC);
    }

    /** Returns the working directory of commands that set none, or empty for the image's or the home folder. */
    public Optional<String> directory() {
        return values.get(DIRECTORY);
    }

    /**
     * Returns where a file or folder of the host appears in the sandbox: through a mount, a root that is a folder, or
     * the default root's {@code /usr}. Links are followed on the host, now.
     */
    public Optional<String> pathInside(Path hostPath) {
        return Whereabouts.of(hostPath, values.mounts, values.hostFoldersOfRoot());
    }

    /** Returns the variables that are set for every command. */
    public Map<String, String> env() {
        return Collections.unmodifiableMap(values.env);
    }

    /** Returns the names of the caller's variables that every command gets. */
    public Set<String> keepEnv() {
        return Collections.unmodifiableSet(values.keepEnv);
    }

    /** Returns the network. */
    public Network network() {
        return values.get(NETWORK);
    }

    /** Returns the host name. */
    public String hostname() {
        return values.get(HOSTNAME);
    }

    /** Returns the identity inside the sandbox, unless an image supplies it. */
    public User user() {
        return values.get(USER).orElse(fakeRoot() ? ROOT_USER : DEFAULT_USER);
    }

    /** Returns whether {@link Builder#user} was called, which overrides an image's user. */
    public boolean hasUser() {
        return values.get(USER).isPresent();
    }

    /** Returns the identity on the host when the caller is root, or empty for the default. */
    public Optional<User> hostUser() {
        return values.get(HOST_USER);
    }

    /** Returns whether the sandbox has a PID namespace and an init. */
    public boolean pidNamespace() {
        return values.get(PID_NAMESPACE);
    }

    /** Returns whether the sandbox leaves the caller's session and process group. */
    public boolean newSession() {
        return values.get(NEW_SESSION);
    }

    /** Returns whether the sandbox is tied to the JVM and to its handle. */
    public boolean stopWithCaller() {
        return values.get(STOP_WITH_CALLER);
    }

    /** Returns the system calls that are denied beyond the default filter. */
    public Set<String> denySyscalls() {
        return values.get(DENY_SYSCALLS);
    }

    /** Returns the groups of system calls that are allowed back. */
    public Set<SyscallGroup> allowSyscalls() {
        return values.get(ALLOW_SYSCALLS);
    }

    /** Returns the limit on wall time. */
    public Optional<Duration> timeout() {
        return values.get(TIMEOUT);
    }

    /** Returns the time between a timeout's SIGTERM and the kill. */
    public Duration grace() {
        return values.get(GRACE);
    }

    /** Returns the limit on CPU time. */
    public Optional<Duration> cpuTime() {
        return values.get(CPU_TIME);
    }

    /** Returns the limit on memory. */
    public OptionalLong memory() {
        return values.get(MEMORY);
    }

    /** Returns the limit on processes and threads, if it is not the default. */
    public OptionalInt processes() {
        return values.get(PROCESSES);
    }

    /** Returns the limit on output. */
    public OptionalLong maxOutput() {
        return values.get(MAX_OUTPUT);
    }

    /** Returns the limit on the size of a file. */
    public OptionalLong fileSize() {
        return values.get(FILE_SIZE);
    }

    /** Returns the limit on a process's stack. */
    public OptionalLong stack() {
        return values.get(STACK);
    }

    /** Returns the limit on a process's open files. */
    public OptionalInt openFiles() {
        return values.get(OPEN_FILES);
    }

    /** Returns the limit on the copy-on-write layers. */
    public long cowSize() {
        return values.get(COW_SIZE);
    }

    /** Returns the delegated cgroup. */
    public Optional<HostPath> cgroup() {
        return values.get(CGROUP);
    }

    /** Returns whether a launch without a cgroup is refused. */
    public boolean requireCgroup() {
        return values.get(REQUIRE_CGROUP);
    }

    /** Returns the processors in rising order, or none for those of the caller. */
    public Set<Integer> cpus() {
        return values.get(CPUS);
    }

    /** Returns the labels, sorted by key. */
    public Map<String, String> labels() {
        return values.get(LABELS);
    }

    Map<String, List<String>> options() {
        Map<String, List<String>> known = options;
        if (known == null) {
            known = equals(DEFAULTS) ? Map.of() : PolicyOption.differences(this);
            options = known;
        }
        return known;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof SandboxPolicy that && values.fields().equals(that.values.fields());
    }

    @Override
    public int hashCode() {
        return values.fields().hashCode();
    }

    /** Returns the options that differ from the defaults. Variables appear by name only. */
    @Override
    public String toString() {
        return Text.printable("SandboxPolicy" + PolicyOption.describe(this));
    }

    /** The key of one immutable value, which is copied and compared with the policy. */
    private static final class Setting<T> {
        private final T byDefault;

        Setting(T byDefault) {
            this.byDefault = byDefault;
        }
    }

    /**
     * Builds a policy. A method refuses a bad value at once with an {@link IllegalArgumentException}, and none touches
     * the file system. A path inside the sandbox is absolute and has no {@code ..}. The order of mounts does not matter.
     */
    public static final class Builder {
        private static final int OVERFLOW_UID = 65_534;

        private final List<Mount> mounts = new ArrayList<>();
        private final Map<String, String> env = new LinkedHashMap<>();
        private final Set<String> keepEnv = new LinkedHashSet<>();

        /** The value of each setting that differs from its default. */
        private final Map<Setting<?>, Object> chosen = new HashMap<>();

        /** This and the two below, until {@link #build} has found them among the mounts. */
        private @Nullable Path hostDirectory;

        private final Set<Path> hiddenOnHost = new LinkedHashSet<>();
        private final Set<Path> protectedOnHost = new LinkedHashSet<>();

        private Builder() {}

        private Builder(Builder from) {
            mounts.addAll(from.mounts);
            env.putAll(from.env);
            keepEnv.addAll(from.keepEnv);
            chosen.putAll(from.chosen);
        }

        private List<?> fields() {
            return List.of(mounts, env, keepEnv, chosen);
        }

        @SuppressWarnings("unchecked") // only set() puts a value in
        private <T> T get(Setting<T> setting) {
            return (T) chosen.getOrDefault(setting, setting.byDefault);
        }

        private <T> Builder set(Setting<T> setting, T value) {
            if (value.equals(setting.byDefault)) {
                chosen.remove(setting);
            } else {
                chosen.put(setting, value);
            }
            return this;
        }

        /**
         * Sets the isolation. The default is the key {@code cage.isolation} of the OSGi configuration {@code cage}, else
         * the property of that name, else {@link Isolation#namespaces()}.
         */
        public Builder isolation(Isolation value) {
            return set(ISOLATION, Optional.of(Objects.requireNonNull(value, "isolation")));
        }

        /**
         * Shows a host file or folder read-only under its own name, which every isolation can do. A relative path starts
         * at the JVM's working directory.
         */
        public Builder readOnly(Path source) {
            return bind(Mount.Kind.READ_ONLY, HostPath.of(source));
        }

        /** See {@link #readOnly(Path)}. */
        public Builder readOnly(String source) {
            return bind(Mount.Kind.READ_ONLY, HostPath.of(source));
        }

        /** Shows a host file or folder at {@code target}, read-only with all its submounts. */
        public Builder readOnly(Path source, String target) {
            return bind(Mount.Kind.READ_ONLY, HostPath.of(source), target);
        }

        /** See {@link #readOnly(Path, String)}. */
        public Builder readOnly(String source, String target) {
            return bind(Mount.Kind.READ_ONLY, HostPath.of(source), target);
        }

        /** Like {@link #readOnly(Path)}, but writable. */
        public Builder writable(Path source) {
            return bind(Mount.Kind.WRITABLE, HostPath.of(source));
        }

        /** See {@link #writable(Path)}. */
        public Builder writable(String source) {
            return bind(Mount.Kind.WRITABLE, HostPath.of(source));
        }

        /** Shows a host file or folder at {@code target}. What the command writes there belongs to the caller. */
        public Builder writable(Path source, String target) {
            return bind(Mount.Kind.WRITABLE, HostPath.of(source), target);
        }

        /** See {@link #writable(Path, String)}. */
        public Builder writable(String source, String target) {
            return bind(Mount.Kind.WRITABLE, HostPath.of(source), target);
        }

        /** Shows a host folder at {@code target} as writable, and keeps what is written apart as {@link Changes}. */
        public Builder copyOnWrite(Path source, String target) {
            return bind(Mount.Kind.COPY_ON_WRITE, HostPath.of(source), target);
        }

        /** See {@link #copyOnWrite(Path, String)}. */
        public Builder copyOnWrite(String source, String target) {
            return bind(Mount.Kind.COPY_ON_WRITE, HostPath.of(source), target);
        }

        /**
         * Keeps what is written to the copy-on-write folders in the {@link ChangeStore} under this name, as a
         * <em>workspace</em>, and goes on from what is there. One sandbox at a time can do so, always with the same
         * folders at the same targets. The name has the form of a sandbox's.
         */
        public Builder keepChanges(String name) {
            return set(KEEP_CHANGES, Optional.of(Checks.name("keep-changes", name)));
        }

        /** Undoes {@link #keepChanges}. */
        public Builder withoutKeepChanges() {
            return set(KEEP_CHANGES, Optional.empty());
        }

        /**
         * Takes a file or folder of a bind, a copy-on-write folder or the root out of view: the command finds it empty,
         * and can neither change, remove nor rename it. That holds in every mount that shows the same file, for what a
         * link leads to, and for a path that does not exist yet. In a writable bind, such a path is an empty folder on the
         * host while the sandbox lives. If the host replaces a path in a bind, the sandbox ends with
         * {@link Limit#REPLACED_PATH}. A launch fails if no mount shows the path, and under Landlock isolation.
         *
         * @param path inside the sandbox, without {@code ..}; a relative one starts at the policy's working directory,
         *     and stays there if a policy that is derived from it gets another
         */
        public Builder hide(String path) {
            return add(HIDE, Checks.relativeOrAbsolute("hide", path));
        }

        /** Like {@link #hide(String)}, for a path of the host. {@link #build} fails if no mount shows it. */
        public Builder hide(Path hostPath) {
            hiddenOnHost.add(HostPath.of(hostPath).toPath());
            return this;
        }

        /**
         * Makes a file or folder read-only inside a writable or copy-on-write folder. The command can read it, and all
         * else is as for {@link #hide(String)}.
         */
        public Builder protect(String path) {
            return add(PROTECT, Checks.relativeOrAbsolute("protect", path));
        }

        /** Like {@link #protect(String)}, for a path of the host. {@link #build} fails if no mount shows it. */
        public Builder protect(Path hostPath) {
            protectedOnHost.add(HostPath.of(hostPath).toPath());
            return this;
        }

        private Builder add(Setting<Set<String>> setting, String path) {
            Set<String> paths = new TreeSet<>(get(setting));
            paths.add(path);
            return set(setting, Collections.unmodifiableSet(paths));
        }

        private Map<String, HostPath> hostFoldersOfRoot() {
            if (get(IMAGE).isPresent()) {
                return Map.of();
            }
            return get(ROOTFS).map(folder -> Map.of("", folder)).orElse(Map.of("/usr", HostPath.of("/usr")));
        }

        private String inside(String option, Path hostPath) {
            return Whereabouts.ofName(hostPath, mounts, hostFoldersOfRoot())
                    .orElseThrow(() -> new IllegalArgumentException(option + " "
                            + Text.quoted(HostPath.of(hostPath).toString())
                            + " is a path of the host that no mount shows; bind its folder with ro, rw or cow"));
        }

        private Builder bind(Mount.Kind kind, HostPath source) {
            return bind(kind, source, OptionValues.withoutParents(OptionValues.absolute(source)));
        }

        Builder bind(Mount.Kind kind, HostPath source, String target) {
            mounts.add(new Mount(kind, source, target, OptionalLong.empty()));
            return this;
        }

        /** Puts an empty folder in memory at {@code target}, of {@link #DEFAULT_TMPFS_SIZE}. */
        public Builder tmpfs(String target) {
            return tmpfs(target, DEFAULT_TMPFS_SIZE);
        }

        /** Puts an empty folder in memory at {@code target}. Writing more than {@code bytes} fails with ENOSPC. */
        public Builder tmpfs(String target, long bytes) {
            mounts.add(
                    new Mount(Mount.Kind.TMPFS, null, target, OptionalLong.of(Checks.positive("tmpfs size", bytes))));
            return this;
        }

        /** Removes the mounts that this builder has at {@code target}, so that another can take the place. */
        public Builder withoutMount(String target) {
            String clean = Checks.sandboxPath("a mount target", target);
            mounts.removeIf(mount -> mount.target().equals(clean));
            return this;
        }

        /**
         * Uses a folder as the root, read-only, in place of the host's programs. It is never modified. A tar file is
         * unpacked once by the {@link RootCache}, which the module {@code cage.archive} provides.
         */
        public Builder rootfs(Path root) {
            return set(ROOTFS, Optional.of(HostPath.of(root)));
        }

        /** See {@link #rootfs(Path)}. */
        public Builder rootfs(String root) {
            return set(ROOTFS, Optional.of(HostPath.of(root)));
        }

        /**
         * Uses a container image as the root, read-only. Its variables, working directory and user apply where the
         * policy sets none, and {@link Command#entrypoint} runs its entry point. The {@link ImageStore} of the module
         * {@code cage.image} gets it ready, for which the first launch waits.
         *
         * @param reference in one of the forms of {@link ImageReference}
         */
        public Builder image(String reference) {
            return image(ImageReference.parse(reference));
        }

        /** See {@link #image(String)}. */
        public Builder image(ImageReference reference) {
            return set(IMAGE, Optional.of(Objects.requireNonNull(reference, "image")));
        }

        /** Sets when the image is fetched from its registry. The default is {@link PullPolicy#MISSING}. */
        public Builder pull(PullPolicy when) {
            return set(PULL, Objects.requireNonNull(when, "pull"));
        }

        /**
         * Lets the command write anywhere in its root, which itself is never modified. What is written counts towards
         * {@link #cowSize} and ends with the sandbox, unless {@link #keepChanges} keeps it for the next.
         */
        public Builder writableRoot(boolean writable) {
            return set(WRITABLE_ROOT, writable);
        }

        /**
         * Runs the command as uid 0, and answers its changes of owner and identity with success, so that package
         * managers, {@code tar} and {@code cp -p} work. They change nothing, and the command gains no privilege.
         */
        public Builder fakeRoot(boolean fake) {
            return set(FAKE_ROOT, fake);
        }

        /**
         * Sets whether the sandbox has a {@code /proc}; it does by default. A container that masks parts of its own
         * allows no fresh one. Without it {@code /dev/stdout} and its kin do not work, nor do some programs.
         */
        public Builder mountProc(boolean mounted) {
            return set(MOUNT_PROC, mounted);
        }

        /**
         * Sets the working directory of commands that set none. The default is the image's, or without an image the
         * home, {@code /home/sandbox}.
         *
         * <p>A path that starts with {@code .} or {@code ..} names a folder of the host, from the JVM's working
         * directory. {@link #build} replaces it with {@linkplain SandboxPolicy#pathInside its path inside}, and fails if
         * it has none.
         */
        public Builder directory(String path) {
            return directory(path, Path.of(""));
        }

        Builder directory(String path, Path base) {
            boolean onHost = Checks.text("the working directory", path).matches("(?s)\\.\\.?(/.*)?");
            set(DIRECTORY, onHost ? Optional.empty() : Optional.of(Checks.sandboxPath("the working directory", path)));
            hostDirectory =
                    onHost ? HostPath.of(OptionValues.resolve(path, base)).toPath() : null;
            return this;
        }

        /** Sets a variable for every command. The defaults are {@code PATH}, {@code HOME} and {@code LANG}. */
        public Builder env(String name, String value) {
            env.put(Checks.variableName(name), Checks.variableValue(name, value));
            keepEnv.remove(name);
            return this;
        }

        /** Gives every command the caller's variable of this name, if the caller has it. */
        public Builder keepEnv(String name) {
            keepEnv.add(Checks.variableName(name));
            env.remove(name);
            return this;
        }

        /** Removes a variable that this builder sets or keeps. The defaults stay. */
        public Builder withoutEnv(String name) {
            env.remove(name);
            keepEnv.remove(name);
            return this;
        }

        /** Sets the network. The default is {@link Network#none()}. */
        public Builder network(Network value) {
            return set(NETWORK, Objects.requireNonNull(value, "network"));
        }

        Builder changeNetwork(UnaryOperator<Network> change) {
            return network(change.apply(get(NETWORK)));
        }

        private void checkNetwork(Network network) {
            for (Secret secret : network.secrets()) {
                if (env.containsKey(secret.variable()) || keepEnv.contains(secret.variable())) {
                    throw new IllegalArgumentException("the variable " + secret.variable()
                            + " is a secret, and env or keep-env would show it to the command; remove one");
                }
            }
            for (HostService service : network.hostServices()) {
                if (service.name().equalsIgnoreCase(get(HOSTNAME))) {
                    throw new IllegalArgumentException(
                            "the host service " + service + " has the sandbox's own host name; change one");
                }
            }
        }

        /** Sets the host name: up to 64 letters, digits, dots, hyphens and underscores. The default is {@code sandbox}. */
        public Builder hostname(String name) {
            return set(HOSTNAME, Checks.name("hostname", name));
        }

        /** Sets the identity inside: by default the image's, or 1000 and 1000. Uid 0 has no capabilities either. */
        public Builder user(int uid, int gid) {
            if (uid == OVERFLOW_UID) {
                throw new IllegalArgumentException(
                        "user must not be 65534, which stands for all other users inside a sandbox; pick another uid");
            }
            return set(USER, Optional.of(User.of(uid, gid)));
        }

        /**
         * Sets who the command is on the host when the caller is root: 65530 and 65530 by default. Any other caller's
         * command runs as that caller, and naming someone else fails the launch.
         */
        public Builder hostUser(int uid, int gid) {
            if (uid == 0 || gid == 0) {
                throw new IllegalArgumentException("host-user must not be root or its group: " + uid + ":" + gid);
            }
            return set(HOST_USER, Optional.of(User.of(uid, gid)));
        }

        /**
         * Sets whether the sandbox has a PID namespace; it does by default. Without one the command sees the host's
         * processes, its descendants can outlive it, and pools, {@code exec} and tree limits without a cgroup are refused.
         */
        public Builder pidNamespace(boolean own) {
            return set(PID_NAMESPACE, own);
        }

        /**
         * Keeps the signals of the caller's process group from the sandbox. By default they reach the command, so that
         * Ctrl-C and Ctrl-Z at a terminal work.
         */
        public Builder newSession(boolean own) {
            return set(NEW_SESSION, own);
        }

        /**
         * Ties the sandbox to the caller: it is killed when the JVM ends in any way, when the bundle that started it or
         * the backend stops, or when its handle, streams, kill handle and exit futures are all collected. The thread
         * that launched it does not matter. Off by default; {@code run} is always tied.
         */
        public Builder stopWithCaller(boolean tied) {
            return set(STOP_WITH_CALLER, tied);
        }

        /** Denies further system calls, by their Linux names, with EPERM. An unknown name fails the launch. */
        public Builder denySyscalls(String... names) {
            Set<String> denied = new TreeSet<>(get(DENY_SYSCALLS));
            for (String name : names) {
                if (!name.matches("[a-z0-9_]+")) {
                    throw new IllegalArgumentException("not the name of a system call: " + Text.quoted(name));
                }
                denied.add(name);
            }
            return set(DENY_SYSCALLS, Collections.unmodifiableSet(denied));
        }

        /** Allows groups of system calls that the default filter denies. */
        public Builder allowSyscalls(SyscallGroup... groups) {
            Set<SyscallGroup> allowed = new LinkedHashSet<>(get(ALLOW_SYSCALLS));
            allowed.addAll(List.of(groups));
            return set(ALLOW_SYSCALLS, Collections.unmodifiableSet(allowed));
        }

        /** Limits wall time from the command's start: it then gets SIGTERM, and after the grace period all is killed. */
        public Builder timeout(Duration limit) {
            return set(TIMEOUT, Optional.of(Checks.positive("timeout", limit)));
        }

        /** Sets the time between a timeout's SIGTERM and the kill. The default is 2 seconds. */
        public Builder grace(Duration period) {
            return set(GRACE, Checks.positive("grace", period));
        }

        /** Limits the CPU time of all processes together. The sandbox is killed when it is used up. */
        public Builder cpuTime(Duration limit) {
            return set(CPU_TIME, Optional.of(Checks.positive("cpu-time", limit)));
        }

        /**
         * Limits the memory of all processes together, with their tmpfs files and shared memory. The sandbox is killed
         * beyond it: exactly with a {@link #cgroup(Path) cgroup}, otherwise when a sample shows it.
         */
        public Builder memory(long bytes) {
            return set(MEMORY, OptionalLong.of(Checks.positive("memory", bytes)));
        }

        /** Limits processes and threads together, to 4,096 by default; more fail with EAGAIN. A JVM needs about 32. */
        public Builder processes(int count) {
            return set(PROCESSES, OptionalInt.of(Checks.range("processes", count, 1, 1 << 22)));
        }

        /** Limits what a command writes to stdout and stderr together. The rest is dropped and the command is killed. */
        public Builder maxOutput(long bytes) {
            return set(MAX_OUTPUT, OptionalLong.of(Checks.positive("max-output", bytes)));
        }

        /** Limits the size of each file written. A process that writes past it gets SIGXFSZ. */
        public Builder fileSize(long bytes) {
            return set(FILE_SIZE, OptionalLong.of(Checks.positive("file-size", bytes)));
        }

        /** Sets the size of each process's main stack. The default is the caller's. */
        public Builder stack(long bytes) {
            return set(STACK, OptionalLong.of(Checks.positive("stack", bytes)));
        }

        /** Limits each process's open files. The default is the caller's limit. */
        public Builder openFiles(int count) {
            return set(OPEN_FILES, OptionalInt.of(Checks.range("open-files", count, 1, Integer.MAX_VALUE)));
        }

        /** Limits the copy-on-write layers together, to 1 GiB by default. The sandbox is killed when a sample is larger. */
        public Builder cowSize(long bytes) {
            return set(COW_SIZE, Checks.positive("cow-size", bytes));
        }

        /**
         * Names a delegated cgroup v2 folder, under which each sandbox gets a child in which the kernel enforces
         * memory and processes exactly, and accounts for all CPU time. The default is the system property
         * {@code cage.cgroup}, else the one that is delegated to the caller, if the policy has a limit for it.
         */
        public Builder cgroup(Path folder) {
            return set(CGROUP, Optional.of(HostPath.of(folder)));
        }

        /** See {@link #cgroup(Path)}. */
        public Builder cgroup(String folder) {
            return set(CGROUP, Optional.of(HostPath.of(folder)));
        }

        /** Makes a launch fail when it has no cgroup, rather than sample its limits. */
        public Builder requireCgroup(boolean required) {
            return set(REQUIRE_CGROUP, required);
        }

        /**
         * Pins the sandbox to processors that it cannot leave. A launch fails if the host or the caller's cpuset
         * lacks one. The caller's own affinity is no bound.
         *
         * @param list their numbers as {@code taskset -c} takes them, such as {@code 0-3,8}; it is not a count
         */
        public Builder cpus(String list) {
            return set(CPUS, CpuLists.parse(list));
        }

        /** Like {@link #cpus(String)}, with the number of each processor. */
        public Builder cpus(int... numbers) {
            return cpus(Arrays.stream(numbers).mapToObj(Integer::toString).collect(Collectors.joining(",")));
        }

        /**
         * Sets a label, by which listings, events and log lines tell sandboxes apart. The command does not see it. A
         * policy has up to 32.
         *
         * @param key up to 64 of {@code A-Z a-z 0-9 . _ / -}, starting with a letter or digit
         * @param value up to 255 characters
         */
        public Builder label(String key, String value) {
            return set(LABELS, Labels.with(get(LABELS), key, value));
        }

        /**
         * Returns the policy.
         *
         * @throws IllegalArgumentException if two settings contradict each other, or no mount shows a path of the host
         *     that is named
         */
        public SandboxPolicy build() {
            Map<String, Mount> byTarget = new TreeMap<>();
            for (Mount mount : mounts) {
                Mount first = byTarget.put(mount.target(), mount);
                if (first != null) {
                    throw new IllegalArgumentException("two mounts have the target " + Text.quoted(mount.target())
                            + " (" + first + ", and " + mount + "); remove one");
                }
            }
            checkNetwork(get(NETWORK));
            checkRoot();
            Builder copy = new Builder(this);
            copy.mounts.clear();
            copy.mounts.addAll(byTarget.values());
            Path folder = hostDirectory;
            if (folder != null) {
                String inside = Whereabouts.of(folder, copy.mounts, hostFoldersOfRoot())
                        .orElseThrow(() -> new IllegalArgumentException("the working directory "
                                + Text.quoted(HostPath.of(folder).toString())
                                + " is a folder of the host that no mount shows; bind it with ro, rw or cow, or give an"
                                + " absolute path inside the sandbox"));
                copy.set(DIRECTORY, Optional.of(inside));
            }
            for (Path path : hiddenOnHost) {
                copy.hide(copy.inside("hide", path));
            }
            for (Path path : protectedOnHost) {
                copy.protect(copy.inside("protect", path));
            }
            // A policy that is derived from this one may get another directory, which must not bare these paths.
            copy.get(DIRECTORY).ifPresent(directory -> {
                copy.anchor(HIDE, directory);
                copy.anchor(PROTECT, directory);
            });
            return new SandboxPolicy(copy);
        }

        private void checkRoot() {
            if (get(IMAGE).isPresent() && get(ROOTFS).isPresent()) {
                throw new IllegalArgumentException("image and rootfs each name the root; give one of them");
            }
            User user = get(USER).orElse(ROOT_USER);
            if (get(FAKE_ROOT) && !user.equals(ROOT_USER)) {
                throw new IllegalArgumentException(
                        "fake-root runs the command as 0:0, not " + user + "; leave user out");
            }
        }

        private void anchor(Setting<Set<String>> setting, String directory) {
            Set<String> paths = get(setting);
            set(setting, Set.of());
            for (String path : paths) {
                String whole = path.startsWith("/") ? path : Checks.sandboxPath("a path", directory + "/" + path);
                add(setting, whole.equals("/") ? path : whole);
            }
        }
    }
}
