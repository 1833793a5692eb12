package cage.core.doctor.impl;

import cage.api.Finding;
import cage.api.Suggestion;
import cage.api.SyscallGroup;
import cage.core.seccomp.impl.Denials.Denial;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** The calls that the filter denied. */
final class CallFindings {
    private static final int SIGSYS = 31;

    /** Programs try these to learn what the kernel has, and go on without. */
    private static final Set<String> PROBES = Set.of(
            "io_uring_setup",
            "io_uring_enter",
            "io_uring_register",
            "memfd_secret",
            "openat2",
            "userfaultfd",
            "keyctl",
            "add_key",
            "request_key",
            "name_to_handle_at",
            "move_pages",
            "migrate_pages",
            "socket",
            "kcmp",
            "setsockopt");

    /** The same, of those that only Landlock isolation denies. */
    private static final Pattern SPARED = Pattern.compile(".*xattr.*|pidfd_open|statmount|listmount");

    /** What namespaces confine, and Landlock cannot. */
    private static final Pattern ONLY_WITH_NAMESPACES =
            Pattern.compile(".*xattr.*|(inotify|mq)_.*|(shm|sem|msg).*|pidfd_(open|send_signal)|socketpair");

    /** Libraries try these all the time, and have another way to the same result. */
    private static final Set<String> SHORTCUTS = Set.of("clone3", "sendfile", "splice");

    private CallFindings() {}

    static List<Finding> of(View view, Observations seen, boolean succeeded) {
        List<Finding> findings = new ArrayList<>();
        for (String call : new TreeSet<>(seen.deniedByName)) {
            findings.add(finding(call, "the policy denies it; take it out of deny-syscalls")
                    .build());
        }
        seen.denied.forEach((call, denial) -> {
            if (!SHORTCUTS.contains(call)) {
                findings.add(of(call, denial, view.hasNamespaces())
                        .minor(succeeded
                                || denial.forMemory()
                                || PROBES.contains(call)
                                || SPARED.matcher(call).matches())
                        .build());
            }
        });
        if (seen.deniedProcessors) {
            findings.add(finding(
                            "sched_setaffinity",
                            "it asked for none of the processors in --cpus; add them there, or have the"
                                    + " program choose from its own affinity")
                    .minor(succeeded)
                    .build());
        }
        if (seen.fatalSignals.contains(SIGSYS)) {
            findings.add(finding("SIGSYS", "it ended a process, most likely a 32-bit program; use a 64-bit build")
                    .build());
        }
        return findings;
    }

    private static Finding.Builder of(String call, Denial denial, boolean hasNamespaces) {
        // The group namespaces leaves these to the kernel, which has no other ids to give either.
        if (call.matches(".*chown.*|set.*[ug]id|setgroups")) {
            return finding(
                    call, "a sandbox has only one user and group" + (hasNamespaces ? ", which --user sets" : ""));
        }
        if (!hasNamespaces && ONLY_WITH_NAMESPACES.matcher(call).matches()) {
            return finding(call, "landlock isolation denies it, and no option allows it; namespaces do");
        }
        SyscallGroup group = denial.group();
        if (group == null) {
            return finding(
                    call,
                    denial.forMemory()
                            ? "a limit on memory denies it, unless there is a cgroup"
                            : reasonForAll(call) + ", and no option allows it");
        }
        Finding.Builder finding = finding(
                        call,
                        "it is in the group " + group
                                + (group.equals(SyscallGroup.DEBUG) ? ", for debuggers and leak checkers" : ""))
                .remedy(List.of(Suggestion.of("allow-syscalls", group.name())));
        return group.equals(SyscallGroup.NAMESPACES)
                ? finding.warning("opens much of the kernel that otherwise needs root", false)
                : finding;
    }

    private static String reasonForAll(String call) {
        return call.matches(".*chmod.*|open|openat|creat|mknod.*")
                ? "it would make a setuid or setgid file"
                : "every sandbox denies it";
    }

    private static Finding.Builder finding(String call, String detail) {
        return Finding.builder(Finding.Kind.DENIED_CALL, call, detail);
    }
}
