package cage.shell.verbs;

import cage.api.NoSuchSandboxException;
import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.shell.dto.StatsDTO;
import cage.shell.view.Dtos;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Samples the chosen sandboxes, and works out the CPU use of each since its sample before. */
final class StatsSampler {
    /** A sandbox works its start time out anew for each answer, from two clocks. */
    private static final Duration START_JITTER = Duration.ofMillis(100);

    private record Reading(SandboxInfo info, long nanos) {}

    private final SandboxDirectory directory;
    private final Predicate<SandboxInfo> chosen;
    private final LongSupplier nanoTime;
    private Map<String, Reading> previous = Map.of();

    StatsSampler(SandboxDirectory directory, Predicate<SandboxInfo> chosen, LongSupplier nanoTime) {
        this.directory = directory;
        this.chosen = chosen;
        this.nanoTime = nanoTime;
    }

    /** Returns a row for each chosen sandbox that is live now, sorted by name. */
    List<StatsDTO> sample() throws SandboxException {
        Map<String, Reading> readings = new HashMap<>();
        List<StatsDTO> rows = new ArrayList<>();
        for (SandboxInfo listed : directory.list()) {
            Reading now = chosen.test(listed) ? read(listed) : null;
            if (now != null && chosen.test(now.info())) {
                Reading before = previous.get(listed.name());
                readings.put(listed.name(), now);
                rows.add(Dtos.stats(now.info(), before == null ? null : cpuPercent(before, now)));
            }
        }
        previous = readings;
        return rows;
    }

    /** Asks again, because a listing does not tell when each answered, and may have waited for one that never did. */
    private @Nullable Reading read(SandboxInfo listed) throws SandboxException {
        try {
            SandboxInfo info = listed.cpuTime().isPresent() ? directory.inspect(listed.name()) : listed;
            return new Reading(info, nanoTime.getAsLong());
        } catch (NoSuchSandboxException ended) {
            return null;
        }
    }

    private static @Nullable Double cpuPercent(Reading before, Reading now) {
        Duration used = now.info()
                .cpuTime()
                .flatMap(total -> before.info().cpuTime().map(total::minus))
                .orElse(null);
        // The total falls when the kernel forgets a child whose parent ignores SIGCHLD.
        if (used == null || used.isNegative() || !isSame(before.info(), now.info())) {
            return null;
        }
        return Math.round(1000.0 * used.toNanos() / (now.nanos() - before.nanos())) / 10.0;
    }

    /** The pid alone would not do: a sandbox in a PID namespace that is not visible from here has none. */
    private static boolean isSame(SandboxInfo one, SandboxInfo other) {
        return one.pid().equals(other.pid())
                && one.started()
                        .flatMap(start -> other.started().map(end -> Duration.between(start, end)))
                        .filter(apart -> apart.abs().compareTo(START_JITTER) < 0)
                        .isPresent();
    }
}
