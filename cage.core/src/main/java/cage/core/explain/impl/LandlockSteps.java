package cage.core.explain.impl;

import cage.core.host.SystemProperties;
import cage.core.plan.impl.MountEntry;
import cage.core.plan.impl.SandboxPlan;
import cage.core.spi.Errno;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Protocol;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The steps that only Landlock isolation has, and those that mean something else there, in words. */
final class LandlockSteps {
    private LandlockSteps() {}

    /** Returns null for a step that is the same under namespaces. */
    static @Nullable Explanation explain(Failure failure, SandboxPlan plan) {
        return switch (failure.step()) {
            case LANDLOCK_ABI -> ofAbi(failure);
            case LANDLOCK ->
                Explanation.of(
                        "enforce the Landlock rules",
                        failure,
                        failure.errno() == Errno.E2BIG
                                ? "the JVM is already under the 16 nested rulesets that the kernel allows"
                                : "a container's seccomp profile must allow all three landlock_ calls");
            case PRIVILEGES ->
                ofRoot("drop privileges", failure, plan, "the host must let a process change its ids and capabilities");
            case PRIVATE_FOLDER ->
                ofRoot(
                        "create the private folder "
                                + plan.confinement().privateFolder().orElseThrow(),
                        failure,
                        plan,
                        Remedies.PRIVATE_FOLDERS);
            case MOUNT_SOURCE -> ofSource(failure, plan);
            case MOUNT_UNWRITABLE ->
                Explanation.of(
                        bind(failure, plan) + ": " + command(plan) + " cannot write there",
                        failure,
                        failure.errno() == Errno.EROFS
                                ? "its file system is read-only, so use ro, or name a folder on a writable one"
                                : "make it writable for that uid (chown), name its owner as host-user, or run as an"
                                        + " ordinary user");
            case MOUNT_SEARCH ->
                Explanation.of(
                        bind(failure, plan) + ": search it for FIFOs and devices",
                        failure,
                        "the command must be able to list the folder; else bind only the parts that it needs");
            case MOUNT_PASSAGE ->
                new Explanation(
                        Prohibitions.CANNOT_ENFORCE + "the " + bind(failure, plan)
                                + (failure.errno() == Errno.EPERM
                                        ? ": it is a device"
                                        : ": it is read-only and holds a FIFO or a device, which the command could open"),
                        "bind only the files and folders that the command needs, or use namespaces",
                        false);
            default -> null;
        };
    }

    /** A further command has no plan, and this step too. */
    static Explanation ofTracing(Failure failure) {
        return blamingHost(Explanation.of("trace the command", failure, Remedies.forTracing()), failure);
    }

    private static Explanation ofAbi(Failure failure) {
        String needs = "landlock isolation needs Landlock ABI 2, which came with Linux 5.19";
        if (failure.index() > 0) {
            return new Explanation(
                    "this kernel has Landlock ABI " + failure.index() + " (Linux " + SystemProperties.kernel() + ")",
                    needs + ": use a later kernel",
                    true);
        }
        String remedy = failure.errno() == Errno.EOPNOTSUPP
                ? "the kernel has Landlock switched off: add landlock to its lsm= list"
                : needs
                        + ", in a kernel built with CONFIG_SECURITY_LANDLOCK and with landlock on its lsm= list; this is "
                        + SystemProperties.kernel()
                        + (Remedies.hasFilter()
                                ? ", and a container's seccomp profile must allow the landlock_ calls"
                                : "");
        return blamingHost(Explanation.of("ask for the kernel's Landlock ABI", failure, remedy), failure);
    }

    private static Explanation ofRoot(String action, Failure failure, SandboxPlan plan, String otherwise) {
        Optional<String> lack = failure.errno() == Errno.EPERM && hasRootCaller(plan)
                ? Remedies.forRootWithoutNamespaces()
                : Optional.empty();
        return blamingHost(Explanation.of(action, failure, lack.orElse(otherwise)), failure);
    }

    private static Explanation ofSource(Failure failure, SandboxPlan plan) {
        MountEntry entry = plan.mounts().get(failure.index());
        boolean callers = (entry.flags() & Protocol.ENTRY_CALLERS) != 0;
        if (failure.errno() == Errno.EACCES && hasRootCaller(plan)) {
            return Explanation.of(
                    bind(failure, plan) + ": " + command(plan) + " cannot reach it",
                    failure,
                    "let that uid enter each folder on the way (chmod o+x), "
                            + (callers
                                    ? "name their owner as host-user, or run as an ordinary user"
                                    : "or name another folder in the system property cage.system.dir"));
        }
        return Explanation.of(
                bind(failure, plan),
                failure,
                callers
                        ? "the source must exist on the host, where the caller can reach it"
                        : "it is one of cage's own, and may just have been removed, so launch again");
    }

    private static String bind(Failure failure, SandboxPlan plan) {
        return "bind " + plan.mounts().get(failure.index()).host();
    }

    private static String command(SandboxPlan plan) {
        return "the command, which is uid " + plan.identity().hostUid() + " on the host,";
    }

    private static boolean hasRootCaller(SandboxPlan plan) {
        return !plan.identity().bindUidMap().isEmpty();
    }

    private static Explanation blamingHost(Explanation explanation, Failure failure) {
        return explanation.blamingHost(Remedies.forResources(failure.errno()).isEmpty());
    }
}
