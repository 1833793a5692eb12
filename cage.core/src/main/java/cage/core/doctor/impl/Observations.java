package cage.core.doctor.impl;

import cage.api.Connection;
import cage.core.doctor.impl.Calls.Use;
import cage.core.plan.impl.SandboxPlan;
import cage.core.seccomp.impl.Denials;
import cage.core.spi.Errno;
import cage.core.wire.impl.Fields;
import cage.core.wire.impl.Protocol;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the init and the gateway reported, without repeats and within a fixed amount of memory. It is filled on the driver's thread, so
 * it looks at no file, and is read once the sandbox has ended.
 */
final class Observations {
    private static final int MEBIBYTE = 1 << 20;

    /** AF_INET and AF_INET6. */
    private static final Set<Integer> INTERNET = Set.of(2, 10);

    private static final int SOCKET_TYPE = 0xF;
    private static final int SOCK_DGRAM = 2;

    // Each sort has room of its own, so that a flood of one hides no other.
    final Latest<Attempt> missed = new Latest<>(16 * MEBIBYTE);
    final Latest<Attempt> refused = new Latest<>(2 * MEBIBYTE);
    final Latest<Path> made = new Latest<>(2 * MEBIBYTE);
    final Latest<Endpoint> endpoints = new Latest<>(MEBIBYTE / 4);
    final Latest<String> names = new Latest<>(MEBIBYTE / 4);

    /** Filled on the gateway's thread. */
    final Latest<Setback> setbacks = new Latest<>(MEBIBYTE / 2);

    /** The calls that the filter denied. Those that the policy names are apart. */
    final Map<String, Denials.Denial> denied = new LinkedHashMap<>();

    final Set<String> deniedByName = new HashSet<>();
    final Set<Integer> errors = new HashSet<>();
    final Set<Integer> fatalSignals = new HashSet<>();
    boolean traced;

    /** Whether the filter denied a TCP or UDP socket, which only Landlock isolation does. */
    boolean deniedInternet;

    /** Whether such a socket was for UDP, as a lookup's is. */
    boolean deniedDatagram;

    /** Whether a program asked only for processors that the sandbox lacks. */
    boolean deniedProcessors;

    private final Calls calls;
    private final Denials denials;
    private final Set<String> policysDenials;
    private final View view;
    private boolean lost;
    private boolean omitted;

    Observations(Calls calls, SandboxPlan plan, View view) {
        this.calls = calls;
        this.view = view;
        denials = new Denials(List.of(plan.filterSpec(true), plan.filterSpec(false)), plan.metering());
        policysDenials = plan.policy().denySyscalls();
    }

    void add(Fields report) {
        switch (report.takeInt()) {
            case Protocol.OBSERVED_START -> traced = true;
            case Protocol.OBSERVED_CALL -> addCall(report);
            case Protocol.OBSERVED_DEATH -> fatalSignals.add(report.takeInt());
            default -> lost = true;
        }
    }

    void add(Connection connection) {
        omitted |= connection.omitted() > 0;
        Setback.of(connection)
                .ifPresent(setback -> setbacks.add(
                        setback, setback.host().length() + setback.reason().length()));
    }

    boolean isPartial() {
        return lost
                || omitted
                || setbacks.overflowed()
                || missed.overflowed()
                || refused.overflowed()
                || endpoints.overflowed()
                || names.overflowed();
    }

    private void addCall(Fields report) {
        String call = calls.name(report.takeInt());
        int errno = report.takeInt();
        long[] arguments = new long[6];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = report.takeLong();
        }
        deniedProcessors |= errno == Errno.EINVAL && call.equals("sched_setaffinity");
        if (errno != 0 && errno != Errno.ENOENT && wasDenied(call, arguments, errno)) {
            return;
        }
        errors.add(errno);
        for (int operand = 0; operand < 2; operand++) {
            int found = report.takeInt();
            ByteBuffer value = report.takeBytes();
            byte[] bytes = new byte[value.remaining()];
            value.get(bytes);
            if (bytes.length > 0) {
                addOperand(call, calls.use(call, arguments, operand), errno, bytes, found);
            }
        }
    }

    private boolean wasDenied(String call, long[] arguments, int errno) {
        if (errno == Errno.EPERM && policysDenials.contains(call)) {
            deniedByName.add(call);
            return true;
        }
        if (!view.hasNamespaces()
                && (errno == Errno.EAFNOSUPPORT || errno == Errno.EPROTONOSUPPORT)
                && call.equals("socket")
                && INTERNET.contains((int) arguments[0])) {
            deniedInternet = true;
            deniedDatagram |= (arguments[1] & SOCKET_TYPE) == SOCK_DGRAM;
            return true;
        }
        return denials.of(call, arguments, errno)
                .map(denial -> denied.merge(call, denial, (first, next) -> first.group() == null ? next : first))
                .isPresent();
    }

    private void addOperand(String call, Use use, int errno, byte[] bytes, int found) {
        if (use == Use.QUERY) {
            Endpoint.nameIn(bytes).ifPresent(name -> names.add(name, bytes.length));
        } else if (bytes[0] != '/') {
            Endpoint.read(use == Use.LISTEN, call.equals("sendto"), errno, bytes)
                    .ifPresent(endpoint -> endpoints.add(endpoint, bytes.length));
        } else {
            Path path = BytePaths.of(bytes, bytes.length);
            int missing = BytePaths.depth(path) - BytePaths.depth(BytePaths.of(bytes, Math.min(found, bytes.length)));
            addAttempt(view.inOwnTerms(new Attempt(use, errno, path.normalize(), missing)), bytes.length);
        }
    }

    private void addAttempt(Attempt attempt, int size) {
        // What is missing in a folder of the host is missing outside too, and that is most of what a build looks for.
        if (attempt.errno() == Errno.ENOENT) {
            if (attempt.missing() > 0 && (view.bindOver(attempt.path()).isEmpty() || view.isHidden(attempt.path()))) {
                missed.add(attempt, 3 * size);
            }
        } else if (attempt.errno() != 0) {
            refused.add(attempt, 3 * size);
        } else if (attempt.use() != Use.LOOK
                && attempt.use() != Use.REMOVE
                && view.bindOver(attempt.path()).isEmpty()) {
            made.add(attempt.path(), 3 * size);
        }
    }
}
