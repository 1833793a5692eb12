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
        return has(Protocol.FEATURE_DOOR);
    }

    /** Returns it as the API's value. */
    public SandboxInfo toValue() {
        State state = reply.isPresent() ? State.RUNNING : State.UNRESPONSIVE;
        SandboxInfo.Builder value = SandboxInfo.builder(name, pid == 0 ? State.UNREACHABLE : state);
        ifVisible(pid, value::pid);
        reply.ifPresent(answer -> add(answer, value));
        return value.build();
    }

    private void add(Reply answer, SandboxInfo.Builder value) {
        Description description = answer.description();
        List<String> protections = new ArrayList<>(description.protections());
        List<String> missing = new ArrayList<>();
        boolean supervised = has(Protocol.FEATURE_SUPERVISED);
        if (!supervised) { // a supervisor does the work of both
            (has(Protocol.FEATURE_SCOPES) ? protections : missing).add("landlock-scopes");
            (has(Protocol.FEATURE_SOCKET_RULES) ? protections : missing).add("landlock-sockets");
        }
        if (description.wantsIdMapping()) {
            (has(Protocol.FEATURE_ID_MAPPED) ? protections : missing).add("id-mapped-mounts");
        }
        value.isolation(supervised ? Isolation.landlock() : Isolation.namespaces())
                .started(answer.started())
                .processes(answer.processes())
                .cpuTime(answer.cpuTime())
                .memory(answer.memory())
                .backend(description.backend())
                .command(description.command())
                .policy(description.policy(), description.policyIsWhole())
                .layers(protections)
                .missingLayers(missing);
        ifVisible(answer.commandPid(), value::commandPid);
        ifVisible(description.callerPid(), value::callerPid);
        if (!description.bundle().isEmpty()) {
            value.callerBundle(description.bundle());
        }
    }

    private boolean has(int feature) {
        return (reply.map(Reply::features).orElse(0) & feature) != 0;
    }

    /** The pids of a sandbox that is not visible from here are those of another namespace. */
    private void ifVisible(long number, LongConsumer use) {
        if (pid != 0 && number != 0) {
            use.accept(number);
        }
    }
}
