package cage.core.plan.impl;

import cage.api.Command;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.host.Architecture;
import cage.core.host.Host;
import cage.core.seccomp.impl.SyscallFilter;
import cage.core.spi.FrameWriter;
import java.time.Duration;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A command's own limits on CPU time, memory and output. Those of a main command become the sandbox's. */
public final class CommandLimits {
    private CommandLimits() {}

    /** Returns whether it has any. */
    public static boolean areSet(Command command) {
        return command.cpuTime().isPresent()
                || command.memory().isPresent()
                || command.maxOutput().isPresent();
    }

    /** Returns the policy for a new sandbox with this main command, or with none. */
    public static SandboxPolicy tighten(SandboxPolicy policy, @Nullable Command main) {
        if (main == null || !areSet(main)) {
            return policy;
        }
        SandboxPolicy.Builder tightened = policy.toBuilder();
        Duration most = policy.cpuTime().orElse(null);
        main.cpuTime().filter(own -> most == null || own.compareTo(most) < 0).ifPresent(tightened::cpuTime);
        ifTighter(main.memory(), policy.memory()).ifPresent(tightened::memory);
        ifTighter(main.maxOutput(), policy.maxOutput()).ifPresent(tightened::maxOutput);
        return tightened.build();
    }

    /** Returns whether a sandbox that is already set up measures all that a main command would limit. */
    public static boolean fit(SandboxPolicy policy, Command main) {
        return (main.cpuTime().isEmpty() || policy.cpuTime().isPresent())
                && (main.memory().isEmpty() || policy.memory().isPresent());
    }

    /** Writes the fields that {@code COMMAND_LIMITED} announces. Only the init knows which filter will serve. */
    static void write(FrameWriter out, Command command) throws SandboxException {
        out.putLong(Limits.nanos(command.cpuTime()));
        out.putLong(command.memory().orElse(0)).putLong(command.maxOutput().orElse(0));
        Architecture architecture = Host.current().architecture();
        boolean memory = command.memory().isPresent();
        out.putBytes(SyscallFilter.ofBudget(architecture, memory, false));
        out.putBytes(SyscallFilter.ofBudget(architecture, memory, true));
    }

    private static OptionalLong ifTighter(OptionalLong own, OptionalLong most) {
        return own.orElse(Long.MAX_VALUE) <= most.orElse(Long.MAX_VALUE) ? own : OptionalLong.empty();
    }
}
