package cage.core.explain.impl;

import cage.core.plan.impl.SandboxPlan;
import cage.core.spi.Errno;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Protocol;
import java.io.IOException;

/** Tells the failures that rule an isolation out from those that pass, and from those that the other would meet too. */
public final class Prohibitions {
    /** How the refusal of a setting starts. */
    static final String CANNOT_ENFORCE = "landlock isolation cannot enforce ";

    private Prohibitions() {}

    /** Returns whether the host refused something that namespaces need, and will again. */
    public static boolean ofNamespaces(Failure failure, SandboxPlan plan) {
        int errno = failure.errno();
        if (!plan.confinement().hasNamespaces()
                || (errno == Errno.ENOSPC && Remedies.switchedOffNamespaces().isEmpty())) {
            return false;
        }
        boolean denied = errno == Errno.EPERM || errno == Errno.ENOSYS || errno == Errno.ENOSPC;
        return switch (failure.step()) {
            case USER_NAMESPACE, ID_MAP, NAMESPACES, NETWORK, HOSTNAME, ROOT, PIVOT, PRIVILEGES ->
                denied || errno == Errno.EACCES || errno == Errno.EINVAL;
            case MOUNT_SOURCE -> denied;
            case MOUNT ->
                (denied || errno == Errno.EACCES)
                        && plan.mounts().get(failure.index()).kind() != Protocol.MOUNT_OVERLAY;
            default -> false;
        };
    }

    /** Returns whether Landlock isolation cannot serve this host or this policy. */
    public static boolean ofLandlock(Failure failure) {
        return switch (failure.step()) {
            case LANDLOCK_ABI, LANDLOCK, TRACE, SECCOMP, PRIVILEGES, PRIVATE_FOLDER, MOUNT_PASSAGE ->
                Remedies.forResources(failure.errno()).isEmpty();
            default -> false;
        };
    }

    /** Returns whether a plan was refused for a setting that Landlock isolation cannot enforce. */
    public static boolean isRefusedSetting(IOException e) {
        return String.valueOf(e.getMessage()).startsWith(CANNOT_ENFORCE);
    }
}
