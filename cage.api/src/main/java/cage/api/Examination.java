package cage.api;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * What a command met in its sandbox, and the options that would let it through: the report of {@code cage doctor}.
 *
 * <p>The command decides what is in it. A hostile one can ask for any file, so let a person read the suggestions before
 * they are applied.
 *
 * @see SandboxLauncher#examine(SandboxPolicy, Command)
 */
public final class Examination {
    /** Works with a command while it is examined: feeds it, reads its output, or sends it requests. */
    @ConsumerType
    @FunctionalInterface
    public interface Attendant {
        /** Called once, on the examining thread. What still runs when this returns is killed. */
        void attend(SandboxProcess process) throws IOException, InterruptedException;
    }

    private final @Nullable RunResult result;
    private final @Nullable String startFailure;
    private final List<Finding> findings;
    private final List<String> gaps;

    private Examination(Builder builder) {
        result = builder.result;
        startFailure = builder.startFailure;
        findings = List.copyOf(builder.findings);
        gaps = List.copyOf(builder.gaps);
    }

    /** Starts the report on a command that ran. */
    public static Builder builder(RunResult result) {
        return new Builder(Objects.requireNonNull(result, "result"), null);
    }

    /** Starts the report on a command that could not start, for this reason. */
    public static Builder notStarted(String reason) {
        return new Builder(null, Objects.requireNonNull(reason, "reason"));
    }

    static Examination unobserved(RunResult result) {
        return builder(result).gap("This launcher cannot observe a command.").build();
    }

    /** Returns how the command ended and the output that was captured, or empty if it could not start. */
    public Optional<RunResult> result() {
        return Optional.ofNullable(result);
    }

    /** Returns why the command could not start. */
    public Optional<String> startFailure() {
        return Optional.ofNullable(startFailure);
    }

    /** Returns whether the command started and succeeded, whatever it met. */
    public boolean succeeded() {
        return result != null && result.outcome().succeeded();
    }

    /** Returns what it met. */
    public List<Finding> findings() {
        return findings;
    }

    /** Returns a sentence for each thing that could not be observed or was left out. */
    public List<String> gaps() {
        return gaps;
    }

    /** Returns the remedies of the findings that are neither minor nor withheld, each once. */
    public List<Suggestion> suggestions() {
        return findings.stream()
                .filter(finding -> !finding.minor() && !finding.withheld())
                .flatMap(finding -> finding.remedy().stream())
                .distinct()
                .toList();
    }

    /** Returns the suggestions as lines of a profile, one for each key. */
    public List<String> profile() {
        return ExaminationText.profile(suggestions());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Examination that
                && Objects.equals(result, that.result)
                && Objects.equals(startFailure, that.startFailure)
                && findings.equals(that.findings)
                && gaps.equals(that.gaps);
    }

    @Override
    public int hashCode() {
        return Objects.hash(result, startFailure, findings, gaps);
    }

    /** Returns the report as {@code cage doctor} prints it. Nothing in it can steer a terminal. */
    @Override
    public String toString() {
        return ExaminationText.of(this);
    }

    /** Builds one. */
    public static final class Builder {
        private final @Nullable RunResult result;
        private final @Nullable String startFailure;
        private final List<Finding> findings = new ArrayList<>();
        private final List<String> gaps = new ArrayList<>();

        private Builder(@Nullable RunResult result, @Nullable String startFailure) {
            this.result = result;
            this.startFailure = startFailure;
        }

        /** Adds a finding. */
        public Builder finding(Finding finding) {
            findings.add(Objects.requireNonNull(finding, "finding"));
            return this;
        }

        /** Adds a sentence on what could not be observed. */
        public Builder gap(String sentence) {
            gaps.add(Objects.requireNonNull(sentence, "sentence"));
            return this;
        }

        /** Returns the report. */
        public Examination build() {
            return new Examination(this);
        }
    }
}
