package cage.core.launch.impl;

import cage.api.CeilingException;
import cage.api.Command;
import cage.api.PolicyOption;
import cage.api.SandboxEvent;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import cage.core.ceiling.impl.Bounds;
import cage.core.sandbox.impl.Door;
import cage.core.sandbox.impl.Execution;
import cage.core.sandbox.impl.Owner;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** What the {@link Gate} and a {@link Launch} are to a main command, for a further one. */
final class Entrance implements Owner.Doorkeeper {
    /** @param whole false if the sandbox has settings that the policy lacks */
    private record Known(SandboxPolicy policy, boolean whole) {}

    private final Gate gate;
    private final Events events;

    Entrance(Gate gate, Events events) {
        this.gate = gate;
        this.events = events;
    }

    @Override
    public Execution enter(Owner owner, String name, Door.Finder finder, Command command, boolean captured)
            throws SandboxException {
        Door door;
        try {
            door = finder.find();
        } catch (SandboxException e) {
            about(name, owner, SandboxPolicy.defaults(), command).failed(e);
            throw e;
        }
        Known known = door.policy()
                .map(policy -> new Known(policy, true))
                .orElseGet(() -> toldBy(door.found().orElseThrow(), door.reach().kept()));
        Announcer announcer = about(name, owner, known.policy(), command);
        try {
            judge(name, known, door.reach().direct(), command);
            events.prepare();
            return door.start(command, captured, announcer);
        } catch (SandboxException e) {
            announcer.failed(e);
            throw e;
        }
    }

    private Announcer about(String name, Owner owner, SandboxPolicy policy, Command command) {
        Announcer announcer = events.about(name, owner, policy, command);
        announcer.goes(SandboxEvent.Route.EXEC);
        return announcer;
    }

    /** The sandbox can be older than the ceiling, or another JVM's, and the command would have all that it has. */
    private void judge(String name, Known sandbox, boolean direct, Command command) throws SandboxException {
        Bounds bounds = gate.bounds();
        if (!bounds.bind()) {
            return;
        }
        bounds.judge(command);
        String subject = "cannot exec in the sandbox " + name + ": ";
        if (!sandbox.whole()) {
            throw new CeilingException(
                    subject + "it does not tell all of its policy, so the ceiling "
                            + bounds.ceilings().get(0).source() + " cannot judge it; use the handle that started it",
                    new IllegalArgumentException("the policy is cut, or of a later release"));
        }
        try {
            bounds.judgeRunning(sandbox.policy(), direct);
        } catch (CeilingException e) {
            throw new CeilingException(e.key().orElseThrow(), subject + e.getMessage());
        }
    }

    /** Its options have the variables that it sets among those that it keeps. */
    private static Known toldBy(SandboxInfo info, List<String> kept) {
        SandboxPolicy.Builder policy = SandboxPolicy.builder();
        info.isolation().ifPresent(policy::isolation);
        try {
            for (Map.Entry<String, List<String>> told : info.policy().entrySet()) {
                PolicyOption option = PolicyOption.named(told.getKey()).orElseThrow(IllegalArgumentException::new);
                for (String value : option.name().equals("keep-env") ? kept : told.getValue()) {
                    option.apply(policy, value, Path.of("/"));
                }
            }
            return new Known(policy.build(), info.policyIsWhole());
        } catch (IllegalArgumentException e) {
            SandboxPolicy.Builder labelled = SandboxPolicy.builder();
            try {
                info.labels().forEach(labelled::label);
            } catch (IllegalArgumentException forged) {
                // Its events then have only the labels before that one.
            }
            return new Known(labelled.build(), false);
        }
    }
}
