package cage.core.sandbox.impl;

import cage.api.Command;
import cage.api.Connection;
import cage.api.Outcome;
import cage.api.SandboxException;
import cage.core.plan.impl.SandboxPlan;
import cage.core.spi.ProcessId;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Fields;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a sandbox is to run.
 *
 * @param name the sandbox's
 * @param command null for a sandbox that is only there for further commands
 * @param captured whether this is for {@code run}
 */
public record MainCommand(String name, @Nullable Command command, boolean captured, List<Observer> observers) {
    /** Called on the driver's thread or the gateway's, which it must not block. */
    public interface Observer {
        default void started() {}

        /** The command will not start. Only the first step to fail is told, and none after a kill. */
        default void stepFailed(Failure failure) {}

        /** The init has seen a call that the plan asks for. */
        default void observed(Fields call) {}

        /** One through a filtered network has ended, or was refused. */
        default void connection(Connection connection) {}

        /** Only a command that has started ends. */
        default void ended(Outcome outcome) {}

        /**
         * This JVM no longer follows it. A command that has started gets either this or {@link #ended}, once. It can be
         * called on any thread.
         *
         * @param last the process whose exit ends the sandbox
         */
        default void detached(ProcessId last) {}
    }

    /** Returns this with one more observer. */
    public MainCommand with(Observer observer) {
        List<Observer> all = new ArrayList<>(observers);
        all.add(observer);
        return new MainCommand(name, command, captured, all);
    }

    /** Returns this as a sandbox of that plan runs it. */
    MainCommand in(SandboxPlan plan) throws SandboxException {
        return command == null ? this : new MainCommand(name, plan.root().complete(command), captured, observers);
    }

    boolean isTied(SandboxPlan plan) {
        return captured || plan.policy().stopWithCaller();
    }
}
