package cage.metrics.impl;

import cage.api.Command;
import cage.api.SandboxEvent;
import cage.api.SandboxPolicy;
import java.time.Duration;
import java.util.Optional;

/** An event that no launcher made. */
record Heard(String name, Route route, Duration queueTime, Duration launchTime) implements SandboxEvent {
    static final Heard FRESH = new Heard("fresh", Route.FRESH, Duration.ZERO, Duration.ofMillis(4));

    @Override
    public String backend() {
        return "fake";
    }

    @Override
    public SandboxPolicy policy() {
        return SandboxPolicy.builder().label("job", name).build();
    }

    @Override
    public Optional<Command> command() {
        return Optional.of(Command.of(name));
    }
}
