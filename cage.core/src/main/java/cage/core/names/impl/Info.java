package cage.core.names.impl;

import cage.api.Isolation;
import cage.api.SandboxInfo;
import cage.api.SandboxInfo.State;
import cage.core.wire.impl.Description;
import cage.core.wire.impl.Protocol;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;

/** What the kernel says of a sandbox's socket, with the supervisor's reply if there was one. */
public final class Info {
    private final String name;
    private final int pid;
    private final Optional<Reply> reply;

    Info(String name, int pid, Optional<Reply> reply) {
        this.name = name;
        this.pid = pid;
        this.reply = reply;
    }

    /** Returns whether the supervisor is an init that takes further commands. */
    public boolean hasDoor() {
        return (reply.map(Reply::features).orElse(0) & Protocol.FEATURE_DOOR) != 0;
    }

    /** Returns what one that has answered says of its reach. */
    public Description.Reach reach() {
        return reply.orElseThrow().description().reach();
    }

    /** Returns it as the API's value. */
    public SandboxInfo toValue() {
        State state = reply.isPresent() ? State.RUNNING : State.UNRESPONSIVE;
        SandboxInfo.Builder value = SandboxInfo.builder(name, pid == 0 ? State.UNREACHABLE : state);
        ifVisible(pid, value::pid);
        reply.ifPresent(answer -> add(answer, value));
        return value.build();
    }

    /** Returns the isolation of a sandbox whose init has these {@code FEATURE_} flags. */
    public static Isolation isolation(int features) {
        return (features & Protocol.FEATURE_SUPERVISED) != 0 ? Isolation.landlock() : Isolation.namespaces();
    }

    /** Adds what holds for all of a sandbox's life. */
    public static void describe(SandboxInfo.Builder value, Description description, int features) {
        List<String> protections = new ArrayList<>(description.protections());
        List<String> missing = new ArrayList<>();
        if ((features & Protocol.FEATURE_SUPERVISED) == 0) { // a supervisor does the work of both
            ((features & Protocol.FEATURE_SCOPES) != 0 ? protections : missing).add("landlock-scopes");
            ((features & Protocol.FEATURE_SOCKET_RULES) != 0 ? protections : missing).add("landlock-sockets");
        }
        if (description.wantsIdMapping()) {
            ((features & Protocol.FEATURE_ID_MAPPED) != 0 ? protections : missing).add("id-mapped-mounts");
        }
        value.isolation(isolation(features))
                .backend(description.backend())
                .command(description.command())
                .policy(description.policy(), description.policyIsWhole())
                .layers(protections)
                .missingLayers(missing);
        if (!description.bundle().isEmpty()) {
            value.callerBundle(description.bundle());
        }
    }

    private void add(Reply answer, SandboxInfo.Builder value) {
        describe(value, answer.description(), answer.features());
        value.started(answer.started())
                .processes(answer.processes())
                .cpuTime(answer.cpuTime())
                .memory(answer.memory());
        ifVisible(answer.commandPid(), value::commandPid);
        ifVisible(answer.description().callerPid(), value::callerPid);
    }

    /** The pids of a sandbox that is not visible from here are those of another namespace. */
    private void ifVisible(long number, LongConsumer use) {
        if (pid != 0 && number != 0) {
            use.accept(number);
        }
    }
}
