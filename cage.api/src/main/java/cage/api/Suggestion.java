package cage.api;

import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One value of a {@link PolicyOption} that would remove a {@link Finding}. */
public final class Suggestion {
    private final PolicyOption option;
    private final String value;
    private final @Nullable Mount replaced;

    private Suggestion(PolicyOption option, String value, @Nullable Mount replaced) {
        this.option = option;
        this.value = value;
        this.replaced = replaced;
    }

    /**
     * Returns one, such as {@code of("ro", "/opt/tool")}.
     *
     * @throws IllegalArgumentException if no option of that name takes a value
     */
    public static Suggestion of(String option, String value) {
        PolicyOption known = PolicyOption.named(option)
                .filter(found -> !found.flag())
                .orElseThrow(() -> new IllegalArgumentException("no option with a value: " + Text.quoted(option)));
        return new Suggestion(known, Checks.text("a suggested value", value), null);
    }

    /** Returns the same, to take the place of one of the policy's mounts. */
    public Suggestion inPlaceOf(Mount mount) {
        return new Suggestion(option, value, Objects.requireNonNull(mount, "mount"));
    }

    /** Returns the option. */
    public PolicyOption option() {
        return option;
    }

    /** Returns its value, which is raw: the command may have chosen it. */
    public String value() {
        return value;
    }

    /** Returns the mount that has to go for it. */
    public Optional<Mount> replaced() {
        return Optional.ofNullable(replaced);
    }

    /** Applies it. The command chose what was suggested, so do this only for one that a person has agreed to. */
    public void applyTo(SandboxPolicy.Builder policy) {
        if (replaced != null) {
            policy.withoutMount(replaced.target());
        }
        option.apply(policy, value, HostPath.of(".").toPath());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Suggestion that
                && option.equals(that.option)
                && value.equals(that.value)
                && Objects.equals(replaced, that.replaced);
    }

    @Override
    public int hashCode() {
        return Objects.hash(option.name(), value, replaced);
    }

    /** Returns it as it is typed in a shell, such as {@code --ro '/opt/my tool'}. */
    @Override
    public String toString() {
        return "--" + option + " " + Quoting.forShell(value);
    }
}
