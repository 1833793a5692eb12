package cage.core.ceiling.impl;

import cage.api.CeilingException;
import cage.api.Isolation;
import cage.api.PolicyOption;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.api.User;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** How a command is confined: its isolation, system calls, processors and identity on the host. */
final class ProcessClause implements Clause {
    private static final List<String> WEAKER = List.of("no-pid-namespace", "writable-root", "fake-root");

    private final Wording wording;
    private final boolean landlock;
    private final List<String> forbidden = new ArrayList<>();
    private final boolean newSession;
    private final boolean requireCgroup;
    private final Set<SyscallGroup> groups = new HashSet<>();
    private final Set<String> denied = new HashSet<>();
    private final Set<Integer> cpus;
    private final Optional<User> hostUser;

    ProcessClause(Wording wording) throws CeilingException {
        this.wording = wording;
        landlock = wording.policy("isolation")
                .flatMap(SandboxPolicy::isolation)
                .filter(isolation -> !isolation.equals(Isolation.namespaces()))
                .isPresent();
        for (String flag : WEAKER) {
            if (!wording.isOn(flag)) {
                forbidden.add(flag);
            }
        }
        newSession = wording.isOn("new-session");
        requireCgroup = wording.isOn("require-cgroup");
        wording.policies("allow-syscalls").forEach(policy -> groups.addAll(policy.allowSyscalls()));
        wording.policies("deny-syscalls").forEach(policy -> denied.addAll(policy.denySyscalls()));
        cpus = wording.policy("cpus").map(SandboxPolicy::cpus).orElse(Set.of());
        hostUser = wording.policy("host-user").flatMap(SandboxPolicy::hostUser);
    }

    @Override
    public void fill(SandboxPolicy given, SandboxPolicy filled, SandboxPolicy.Builder policy) {
        policy.newSession(newSession || filled.newSession());
        policy.requireCgroup(requireCgroup || filled.requireCgroup());
        policy.denySyscalls(denied.toArray(String[]::new));
        int[] common = cpus.stream()
                .filter(cpu -> filled.cpus().isEmpty() || filled.cpus().contains(cpu))
                .mapToInt(Integer::intValue)
                .toArray();
        if (given.cpus().isEmpty() && common.length > 0) {
            policy.cpus(common);
        }
        if (filled.hostUser().isEmpty()) {
            hostUser.ifPresent(user -> policy.hostUser(user.uid(), user.gid()));
        }
    }

    @Override
    public void check(SandboxPolicy policy) throws CeilingException {
        if (!landlock && policy.isolation().equals(Optional.of(Isolation.landlock()))) {
            throw wording.refusal("isolation", "landlock isolation, which is weaker than namespaces");
        }
        for (String flag : forbidden) {
            if (PolicyOption.describe(policy).containsKey(flag)) {
                throw wording.refusal(flag, flag);
            }
        }
        for (SyscallGroup group : policy.allowSyscalls()) {
            if (!groups.contains(group)) {
                throw wording.refusal("allow-syscalls", "allow-syscalls " + group);
            }
        }
        if (!cpus.isEmpty() && (policy.cpus().isEmpty() || !cpus.containsAll(policy.cpus()))) {
            throw wording.refusal("cpus", asked("cpus", policy));
        }
        if (!policy.hostUser().equals(hostUser)) {
            throw wording.refusal("host-user", asked("host-user", policy));
        }
        requireImposed("new-session", !newSession || policy.newSession());
        requireImposed("require-cgroup", !requireCgroup || policy.requireCgroup());
        requireImposed("deny-syscalls", policy.denySyscalls().containsAll(denied));
    }

    private void requireImposed(String key, boolean has) throws CeilingException {
        if (!has) {
            throw wording.refusal(key, "a sandbox without its " + key);
        }
    }

    private static String asked(String key, SandboxPolicy policy) {
        List<String> values = PolicyOption.describe(policy).get(key);
        return values == null ? "a sandbox without " + key : key + " " + String.join(",", values);
    }
}
