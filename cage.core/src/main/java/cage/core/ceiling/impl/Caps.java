package cage.core.ceiling.impl;

import cage.api.CeilingException;
import cage.api.Load;
import cage.api.NoCapacityException;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.api.Units;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** What the ceilings allow all sandboxes together. Each cap is the lowest that any of them has. */
public final class Caps {
    private record Cap(String key, long most, Optional<Wording> wording) {
        String cite() {
            return wording.map(known -> known.cite(key)).orElse("the ceiling has the default " + key);
        }
    }

    private static final int USUAL_QUEUE_SIZE = 1000;
    private static final Duration USUAL_QUEUE_TIMEOUT = Duration.ofMinutes(1);

    private final Cap sandboxes;
    private final Cap memory;
    private final Cap queueSize;
    private final Cap queueTimeout;

    Caps(List<Wording> all) throws CeilingException {
        sandboxes = lowest(all, "max-sandboxes", text -> count(text, 1), Integer.MAX_VALUE);
        memory = lowest(all, "total-memory", text -> positive(Units.parseSize(text)), Long.MAX_VALUE);
        queueSize = lowest(all, "queue-size", text -> count(text, 0), USUAL_QUEUE_SIZE);
        queueTimeout = lowest(
                all,
                "queue-timeout",
                text -> positive(TimeUnit.NANOSECONDS.convert(Units.parseDuration(text))),
                USUAL_QUEUE_TIMEOUT.toNanos());
    }

    int sandboxes() {
        return (int) sandboxes.most();
    }

    long memory() {
        return memory.most();
    }

    long queueSize() {
        return queueSize.most();
    }

    long queueNanos() {
        return queueTimeout.most();
    }

    /** Refuses sandboxes that would not fit even if they were the only ones. */
    public void check(List<SandboxPolicy> together) throws CeilingException {
        if (together.size() > sandboxes.most()) {
            throw sandboxes.wording().orElseThrow().refusal(sandboxes.key(), together.size() + " sandboxes at once");
        }
        if (memory.wording().isEmpty()) {
            return;
        }
        Wording wording = memory.wording().get();
        long left = memory.most();
        for (SandboxPolicy policy : together) {
            long asked = policy.memory()
                    .orElseThrow(() -> wording.refusal(
                            memory.key(), "a sandbox without memory", "set memory in the policy or in the ceiling"));
            if (asked > left) {
                throw wording.refusal(
                        memory.key(),
                        "memory " + Units.formatSize(asked)
                                + (left < memory.most() ? " beside the steps before it" : ""));
            }
            left -= asked;
        }
    }

    NoCapacityException queueFull(Load load, int asked) {
        return noTurn(queueSize, "the queue is full, with " + load.queued() + " waiting", load, asked);
    }

    NoCapacityException timedOut(Load load, int asked) {
        return noTurn(
                queueTimeout, "it waited for " + Units.formatDuration(Duration.ofNanos(queueNanos())), load, asked);
    }

    /** @param asked how many sandboxes the launch has */
    private NoCapacityException noTurn(Cap reached, String what, Load load, int asked) {
        String held = load.sandboxes() + (long) asked > sandboxes.most()
                        || memory.wording().isEmpty()
                ? "the live sandboxes number " + load.sandboxes() + " (" + sandboxes.cite() + ")"
                : "the live sandboxes' limits add up to " + Units.formatSize(load.memory()) + " (" + memory.cite()
                        + ")";
        return new NoCapacityException(
                reached.key(),
                Text.printable("the launch got no turn under the ceiling: " + what + " (" + reached.cite() + "), and "
                        + held + "; try again later"));
    }

    private static Cap lowest(List<Wording> all, String key, Function<String, Long> parser, long usual)
            throws CeilingException {
        Cap lowest = new Cap(key, usual, Optional.empty());
        for (Wording wording : all) {
            Optional<Long> own = wording.one(key, parser);
            if (own.isPresent() && (lowest.wording().isEmpty() || own.get() < lowest.most())) {
                lowest = new Cap(key, own.get(), Optional.of(wording));
            }
        }
        return lowest;
    }

    private static long count(String text, int least) {
        if (!text.strip().matches("[0-9]{1,9}") || Long.parseLong(text.strip()) < least) {
            throw new IllegalArgumentException("expected a whole number from " + least + ", not " + Text.quoted(text));
        }
        return Long.parseLong(text.strip());
    }

    private static long positive(long value) {
        if (value <= 0) {
            throw new IllegalArgumentException("it must be positive");
        }
        return value;
    }
}
