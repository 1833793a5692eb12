package cage.core.seccomp.impl;

import cage.api.SyscallGroup;
import cage.api.User;
import cage.core.host.Architecture;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The specs that tests compile. */
final class Specs {
    static final User USER = User.of(1000, 1000);

    private Specs() {}

    /** Every spec there is for a sandbox that its init does not trace. */
    static List<FilterSpec> all() {
        List<SyscallGroup> groups = SyscallGroup.all();
        return IntStream.range(0, 128 << groups.size())
                .mapToObj(bits -> new FilterSpec(
                        Architecture.values()[bits & 1],
                        groups.stream()
                                .filter(group -> (bits & 128 << groups.indexOf(group)) != 0)
                                .collect(Collectors.toSet()),
                        (bits & 2) != 0 ? PidScope.SANDBOX : PidScope.HOST,
                        (bits & 4) != 0,
                        (bits & 8) != 0,
                        (bits & 16) != 0,
                        (bits & 32) != 0,
                        (bits & 64) != 0,
                        false,
                        false,
                        false,
                        false,
                        USER))
                .toList();
    }

    /** Without namespaces, with all that can be handed to the init. */
    static FilterSpec supervised(Architecture architecture) {
        return supervised(architecture, false);
    }

    static FilterSpec supervised(Architecture architecture, boolean tcp) {
        return new FilterSpec(
                architecture,
                Set.of(),
                PidScope.SUPERVISED,
                true,
                false,
                false,
                true,
                tcp,
                false,
                true,
                false,
                false,
                USER);
    }

    static FilterSpec fakeRoot(Architecture architecture) {
        User root = User.of(0, 0);
        return new FilterSpec(
                architecture,
                Set.of(),
                PidScope.SANDBOX,
                false,
                true,
                true,
                false,
                false,
                true,
                false,
                false,
                true,
                root);
    }

    /** The default policy, for an ordinary user's service on a recent kernel. */
    static FilterSpec usual(Architecture architecture, SyscallGroup... allowed) {
        return usual(architecture, Set.of(allowed), false, USER);
    }

    static FilterSpec usual(Architecture architecture, Set<SyscallGroup> allowed, boolean initTraces, User user) {
        return new FilterSpec(
                architecture,
                allowed,
                PidScope.SANDBOX,
                false,
                true,
                false,
                false,
                false,
                initTraces,
                false,
                false,
                false,
                user);
    }

    static FilterSpec pinned(Architecture architecture, PidScope pids, Set<SyscallGroup> allowed, boolean fakeRoot) {
        return new FilterSpec(
                architecture, allowed, pids, false, true, false, false, false, fakeRoot, false, true, fakeRoot, USER);
    }
}
