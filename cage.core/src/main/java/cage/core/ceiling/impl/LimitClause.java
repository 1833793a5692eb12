package cage.core.ceiling.impl;

import cage.api.CeilingException;
import cage.api.PolicyOption;
import cage.api.SandboxPolicy;
import cage.api.Units;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.function.LongFunction;

/** The limits, of which each is both the maximum and the default. */
final class LimitClause implements Clause {
    private record Measure(String key, Function<SandboxPolicy, OptionalLong> value, LongFunction<String> text) {}

    private record Maximum(Measure measure, long most) {}

    private static final List<Measure> MEASURES = List.of(
            time("timeout", SandboxPolicy::timeout),
            time("grace", policy -> Optional.of(policy.grace())),
            time("cpu-time", SandboxPolicy::cpuTime),
            new Measure("memory", SandboxPolicy::memory, Units::formatSize),
            count("processes", SandboxPolicy::processes),
            new Measure("max-output", SandboxPolicy::maxOutput, Units::formatSize),
            new Measure("file-size", SandboxPolicy::fileSize, Units::formatSize),
            new Measure("stack", SandboxPolicy::stack, Units::formatSize),
            count("open-files", SandboxPolicy::openFiles),
            new Measure("cow-size", policy -> OptionalLong.of(policy.cowSize()), Units::formatSize));

    private final Wording wording;
    private final List<Maximum> maxima = new ArrayList<>();

    LimitClause(Wording wording) throws CeilingException {
        this.wording = wording;
        for (Measure measure : MEASURES) {
            wording.policy(measure.key())
                    .ifPresent(policy -> maxima.add(
                            new Maximum(measure, measure.value().apply(policy).orElseThrow())));
        }
    }

    /** A policy always has a grace and a cow-size. One at its default may be meant, so it is lowered and never raised. */
    @Override
    public void fill(SandboxPolicy given, SandboxPolicy filled, SandboxPolicy.Builder policy) {
        for (Maximum maximum : maxima) {
            Measure measure = maximum.measure();
            boolean unset = measure.value().apply(given).equals(measure.value().apply(SandboxPolicy.defaults()));
            if (unset && measure.value().apply(filled).orElse(Long.MAX_VALUE) >= maximum.most()) {
                PolicyOption.named(measure.key())
                        .orElseThrow()
                        .apply(policy, measure.text().apply(maximum.most()), Path.of("/"));
            }
        }
    }

    @Override
    public void check(SandboxPolicy policy) throws CeilingException {
        for (Maximum maximum : maxima) {
            Measure measure = maximum.measure();
            OptionalLong asked = measure.value().apply(policy);
            if (asked.isEmpty()) {
                throw wording.refusal(measure.key(), "a sandbox without " + measure.key());
            }
            if (asked.getAsLong() > maximum.most()) {
                throw wording.refusal(
                        measure.key(), measure.key() + " " + measure.text().apply(asked.getAsLong()));
            }
        }
    }

    private static Measure time(String key, Function<SandboxPolicy, Optional<Duration>> value) {
        return new Measure(
                key,
                policy -> value.apply(policy)
                        .map(time -> OptionalLong.of(time.toNanos()))
                        .orElse(OptionalLong.empty()),
                nanos -> Units.formatDuration(Duration.ofNanos(nanos)));
    }

    private static Measure count(String key, Function<SandboxPolicy, OptionalInt> value) {
        return new Measure(
                key,
                policy -> value.apply(policy).isPresent()
                        ? OptionalLong.of(value.apply(policy).getAsInt())
                        : OptionalLong.empty(),
                Long::toString);
    }
}
