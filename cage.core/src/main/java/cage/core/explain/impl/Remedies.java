package cage.core.explain.impl;

import cage.core.host.SystemProperties;
import cage.core.spi.Errno;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What to do about the ways in which hosts refuse sandboxes. Launch errors and the doctor say the same. */
public final class Remedies {
    static final String AUTO =
            "use --isolation auto, or set the property cage.isolation to auto, for Landlock isolation, which works here as"
                    + " it is";
    static final String PROC =
            "a container that masks parts of /proc allows no fresh one: use the option no-proc, or start the"
                    + " container with --security-opt systempaths=unconfined (Docker) or procMount: Unmasked (Kubernetes)";
    public static final String OVERLAY =
            "the kernel needs overlayfs, the folder must have no mounts beneath it, and the layers need a local"
                    + " file system with user attributes and free space: the system property cage.layer.dir names their folder";
    static final String CGROUP =
            "name a cgroup v2 folder that is delegated to this user, has no processes of its own and offers the"
                    + " memory and pids controllers; an ordinary user's JVM must run in another cgroup of the same delegated tree";
    public static final String DELEGATION =
            "run the JVM in a child of a cgroup v2 folder that is delegated to its user, has no processes of its own and"
                    + " offers the memory and pids controllers (systemd: Delegate=yes and DelegateSubgroup=jvm), or"
                    + " name such a folder in the system property cage.cgroup";
    static final String SECCOMP = "the kernel must be built with CONFIG_SECCOMP_FILTER";
    static final String LISTENER =
            "landlock isolation needs a seccomp listener, and a process can have only one: start the JVM outside the"
                    + " sandbox that has it, or without the container's rules that notify (SCMP_ACT_NOTIFY)";
    static final String PRIVATE_FOLDERS =
            "name a writable folder with free space, which the command's user can reach, in the system property"
                    + " cage.system.dir";
    public static final String LANDLOCK =
            "add landlock to the kernel's lsm= list; port limits need Linux 6.7, scopes 6.12, and socket rules 7.1";
    public static final String ID_MAPPING =
            "use a file system that supports id-mapped mounts (ext4, xfs, btrfs, tmpfs) with CAP_SYS_ADMIN,"
                    + " or run as an ordinary user";

    /** CAP_SETGID, CAP_SETUID, and CAP_SETFCAP, without which no map may contain uid 0. */
    private static final long TO_MAP_IDS = 1L << 6 | 1L << 7 | 1L << 31;

    private static final Map<String, Integer> TO_CHANGE_USER = Map.of("CAP_CHOWN", 0, "CAP_SETGID", 6, "CAP_SETUID", 7);

    private Remedies() {}

    /** For a step that any kernel with unrestricted user namespaces allows. Empty if the cause is something else. */
    static Optional<String> forNamespaces(int errno) {
        if (errno == Errno.ENOSPC) {
            return Optional.of(forUsedUpNamespaces());
        }
        if (errno != Errno.EPERM && errno != Errno.EACCES && errno != Errno.ENOSYS && errno != Errno.EINVAL) {
            return Optional.empty();
        }
        List<String> causes = possibleCauses();
        return Optional.of(
                causes.isEmpty()
                        ? "this host does not allow it: cage needs Linux 5.15 with user namespaces, outside any chroot,"
                                + " and no security module that forbids mounts in them"
                        : String.join("; also, ", causes));
    }

    /** Empty if root has all that it needs to run a command as another user. */
    static Optional<String> forRootWithoutNamespaces() {
        long held = capabilities(read("/proc/self/status"));
        List<String> lacking = new ArrayList<>();
        TO_CHANGE_USER.forEach((name, bit) -> {
            if ((held & 1L << bit) == 0) {
                lacking.add(name);
            }
        });
        Collections.sort(lacking);
        return lacking.isEmpty()
                ? Optional.empty()
                : Optional.of("root gives the command another id, and for that it lacks " + String.join(", ", lacking)
                        + ": add what it lacks, or run as an ordinary user, who needs no capability");
    }

    static String forTracing() {
        String scope = read("/proc/sys/kernel/yama/ptrace_scope");
        String needs = "landlock isolation and a fake root need ptrace: ";
        if (scope.equals("2") || scope.equals("3")) {
            return needs + "the sysctl kernel.yama.ptrace_scope is " + scope + ", and must be 0 or 1"
                    + (scope.equals("3") ? ", which takes a reboot" : "");
        }
        return needs + "allow it in " + (hasFilter() ? "the container's seccomp profile or " : "")
                + "the host's security module, and run the JVM under no tracer that follows children, such as strace -f";
    }

    static boolean hasFilter() {
        return read("/proc/self/status").contains("\nSeccomp:\t2");
    }

    /** Overlayfs says EINVAL to every layer that it does not like, so only the version tells that it was the id-mapping. */
    static String forOverlay(int errno, boolean rootCaller) {
        String kernel = SystemProperties.kernel();
        return rootCaller && errno == Errno.EINVAL && kernel.matches("5\\.1[0-8](\\D.*)?")
                ? "root's copy-on-write folders need id-mapped layers, which came with Linux 5.19, and this is "
                        + kernel + ": run as an ordinary user, or on a later kernel; besides, " + OVERLAY
                : OVERLAY;
    }

    /** Returns a kind of namespace of which the host allows none at all. */
    static Optional<String> switchedOffNamespaces() {
        return Stream.of("user", "pid", "mnt", "ipc", "uts", "cgroup", "net")
                .filter(kind ->
                        read("/proc/sys/user/max_" + kind + "_namespaces").equals("0"))
                .findFirst();
    }

    /** A mount that is not yet attached counts as a mount namespace. */
    static String forUsedUpNamespaces() {
        String kind = switchedOffNamespaces().orElse(null);
        if (kind != null) {
            return kind + " namespaces are switched off: raise the sysctl user.max_" + kind + "_namespaces above 0";
        }
        return "a limit on namespaces is used up, here or in an enclosing user namespace: raise the sysctl"
                + " user.max_user_namespaces or its kin in /proc/sys/user";
    }

    /** The error does not tell which of these it was, and a container on Ubuntu has several. */
    private static List<String> possibleCauses() {
        List<String> causes = new ArrayList<>();
        String status = read("/proc/self/status");
        if (status.contains("\nUid:\t0\t") && (capabilities(status) & TO_MAP_IDS) != TO_MAP_IDS) {
            causes.add("root needs CAP_SETUID, CAP_SETGID and CAP_SETFCAP to give the command another id: add them, or"
                    + " run as an ordinary user, who needs none");
        }
        if (read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns").equals("1")) {
            causes.add(
                    "AppArmor restricts user namespaces (kernel.apparmor_restrict_unprivileged_userns=1): install the"
                            + " profile share/apparmor/cage from the distribution in /etc/apparmor.d, and use the helper backend"
                            + " with the system property cage.native.dir set to the folder that the profile names");
        }
        if (read("/proc/sys/kernel/unprivileged_userns_clone").equals("0")) {
            causes.add("user namespaces are switched off for ordinary users: set the sysctl"
                    + " kernel.unprivileged_userns_clone to 1");
        }
        if (hasFilter()) {
            causes.add(
                    "this process has a seccomp filter, and Docker's default one forbids it: start the container with"
                            + " a profile that allows user namespaces and mounts, such as"
                            + " share/seccomp/cage-namespaces.json from the distribution, or with --security-opt seccomp=unconfined");
        }
        return causes;
    }

    private static long capabilities(String status) {
        int start = status.indexOf("\nCapEff:\t") + "\nCapEff:\t".length();
        return Long.parseUnsignedLong(status, start, start + 16, 16);
    }

    /** For any step. */
    static Optional<String> forResources(int errno) {
        return switch (errno) {
            case Errno.EMFILE ->
                Optional.of("raise the limit on open files (ulimit -n), or close handles that are done");
            case Errno.EAGAIN ->
                Optional.of("a limit on processes is used up (the policy's, ulimit -u or a cgroup's pids.max)");
            case Errno.ENOMEM -> Optional.of("the host, or a cgroup that this runs in, is out of memory");
            default -> Optional.empty();
        };
    }

    private static String read(String file) {
        try (InputStream in = new FileInputStream(file)) {
            return new String(in.readNBytes(1 << 16), StandardCharsets.ISO_8859_1).strip();
        } catch (IOException e) {
            return ""; // this kernel has no such setting
        }
    }
}
