package cage.core.names.impl;

import cage.api.SandboxInfo;
import cage.api.Text;
import cage.core.wire.impl.Description;
import cage.core.wire.impl.Protocol;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** What the kernel says of a sandbox's socket, with the supervisor's reply if there was one. */
public final class Info implements SandboxInfo {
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

    @Override
    public String name() {
        return name;
    }

    @Override
    public State state() {
        if (pid == 0) {
            return State.UNREACHABLE;
        }
        return reply.isPresent() ? State.RUNNING : State.UNRESPONSIVE;
    }

    @Override
    public OptionalLong pid() {
        return visible(pid);
    }

    @Override
    public OptionalLong commandPid() {
        return visible(reply.map(Reply::commandPid).orElse(0));
    }

    @Override
    public Optional<Instant> started() {
        return reply.map(Reply::started);
    }

    @Override
    public OptionalInt processes() {
        return reply.stream().mapToInt(Reply::processes).findAny();
    }

    @Override
    public Optional<Duration> cpuTime() {
        return reply.map(Reply::cpuTime);
    }

    @Override
    public OptionalLong memory() {
        return reply.stream().mapToLong(Reply::memory).findAny();
    }

    @Override
    public Optional<String> backend() {
        return description().map(Description::backend);
    }

    @Override
    public List<String> command() {
        return description().map(Description::command).orElse(List.of());
    }

    @Override
    public Map<String, List<String>> policy() {
        return description().map(Description::policy).orElse(Map.of());
    }

    @Override
    public List<String> layers() {
        return Stream.concat(
                        description().stream().flatMap(known -> known.layers().stream()), optionalLayers(true).stream())
                .toList();
    }

    @Override
    public List<String> missingLayers() {
        return optionalLayers(false);
    }

    @Override
    public OptionalLong callerPid() {
        return visible(description().map(Description::callerPid).orElse(0L));
    }

    @Override
    public Optional<String> callerBundle() {
        return description().map(Description::bundle).filter(bundle -> !bundle.isEmpty());
    }

    @Override
    public String toString() {
        return Text.printable(name + " (" + state() + (pid == 0 ? "" : ", pid " + pid) + ") " + command());
    }

    private List<String> optionalLayers(boolean inForce) {
        List<String> layers = new ArrayList<>();
        if (reply.isPresent() && has(Protocol.FEATURE_SCOPES) == inForce) {
            layers.add("landlock-scopes");
        }
        if (description().filter(Description::wantsIdMapping).isPresent()
                && has(Protocol.FEATURE_ID_MAPPED) == inForce) {
            layers.add("id-mapped-mounts");
        }
        return List.copyOf(layers);
    }

    private boolean has(int feature) {
        return (reply.map(Reply::features).orElse(0) & feature) != 0;
    }

    private Optional<Description> description() {
        return reply.map(Reply::description);
    }

    /** The pids of a sandbox that is not visible from here are those of another namespace. */
    private OptionalLong visible(long number) {
        return pid == 0 || number == 0 ? OptionalLong.empty() : OptionalLong.of(number);
    }
}
