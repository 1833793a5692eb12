package cage.api;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One command of a {@linkplain SandboxLauncher#startPipeline(List) pipeline}, with the policy of its sandbox. */
public final class PipelineStep {
    private final SandboxPolicy policy;
    private final Command command;

    private PipelineStep(SandboxPolicy policy, Command command) {
        this.policy = Objects.requireNonNull(policy, "policy");
        this.command = Objects.requireNonNull(command, "command");
    }

    /** Returns the step that runs the command under the policy. */
    public static PipelineStep of(SandboxPolicy policy, Command command) {
        return new PipelineStep(policy, command);
    }

    /** Returns the policy. */
    public SandboxPolicy policy() {
        return policy;
    }

    /** Returns the command. */
    public Command command() {
        return command;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof PipelineStep that && policy.equals(that.policy) && command.equals(that.command);
    }

    @Override
    public int hashCode() {
        return List.of(policy, command).hashCode();
    }

    @Override
    public String toString() {
        return command.toString();
    }
}
