package cage.api;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a host allows a backend to do, found by trying. */
public final class Diagnosis {
    /** One thing that was tried. */
    public static final class Check {
        private final String name;
        private final boolean required;
        private final String detail;
        private final @Nullable String remedy;

        private Check(String name, boolean required, String detail, @Nullable String remedy) {
            this.name = name;
            this.required = required;
            this.detail = detail;
            this.remedy = remedy;
        }

        /** Returns a check that worked. */
        public static Check passed(String name, boolean required, String detail) {
            return new Check(name, required, detail, null);
        }

        /** Returns a check that did not work. */
        public static Check failed(String name, boolean required, String detail, String remedy) {
            return new Check(name, required, detail, Objects.requireNonNull(remedy, "remedy"));
        }

        /** Returns what was tried, such as {@code user-namespaces}. */
        public String name() {
            return name;
        }

        /** Returns whether it worked. */
        public boolean ok() {
            return remedy == null;
        }

        /** Returns whether no sandbox of the selected isolation can run without it. */
        public boolean required() {
            return required;
        }

        /** Returns what was found. */
        public String detail() {
            return detail;
        }

        /** Returns how to fix a failure. */
        public Optional<String> remedy() {
            return Optional.ofNullable(remedy);
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Check that
                    && name.equals(that.name)
                    && required == that.required
                    && detail.equals(that.detail)
                    && Objects.equals(remedy, that.remedy);
        }

        @Override
        public int hashCode() {
            return Objects.hash(name, required, detail, remedy);
        }

        @Override
        public String toString() {
            return name + ": " + detail + (remedy == null ? "" : "; " + remedy);
        }
    }

    private final List<Check> checks;
    private final @Nullable Isolation isolation;

    private Diagnosis(List<Check> checks, @Nullable Isolation isolation) {
        this.checks = List.copyOf(checks);
        this.isolation = isolation;
    }

    /** Returns a diagnosis made of these checks. */
    public static Diagnosis of(List<Check> checks) {
        return new Diagnosis(checks, null);
    }

    /** Returns a diagnosis made of these checks, for sandboxes that get this isolation. */
    public static Diagnosis of(List<Check> checks, Isolation isolation) {
        return new Diagnosis(checks, isolation.settled());
    }

    /** Returns the isolation that a sandbox gets, which is never {@link Isolation#auto()}, or empty if that is unknown. */
    public Optional<Isolation> isolation() {
        return Optional.ofNullable(isolation);
    }

    /** Returns the checks in the order they were made. Those that a failure made pointless are left out. */
    public List<Check> checks() {
        return checks;
    }

    /** Returns whether every required check passed. */
    public boolean usable() {
        return checks.stream().allMatch(check -> check.ok() || !check.required());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Diagnosis that
                && checks.equals(that.checks)
                && Objects.equals(isolation, that.isolation);
    }

    @Override
    public int hashCode() {
        return Objects.hash(checks, isolation);
    }

    /** Returns one line for each check. */
    @Override
    public String toString() {
        return checks.stream().map(Check::toString).collect(Collectors.joining("\n"));
    }
}
