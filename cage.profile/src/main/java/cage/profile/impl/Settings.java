package cage.profile.impl;

import static cage.profile.impl.Keys.text;

import cage.api.PolicyOption;
import cage.api.SandboxPolicy;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.IntConsumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.tomlj.TomlArray;

/** Collects keys and values into a policy. */
final class Settings implements KeySink {
    private static final String NETWORK = "network";

    /** Fixed, and not taken from the options, so that a new option cannot make a stored profile an error. */
    static final Pattern LIKE_AN_OPTION = Pattern.compile("[a-z]+(-[a-z]+)+"
            + "|cgroup|chdir|cow|env|grace|hostname|memory|network|processes|ro|rootfs|rw|stack|timeout|tmpfs|user");

    /** A variable has always been able to have these names, but not with a list or beside a filtered network. */
    private static final Set<String> LIKE_A_RULE = Set.of("publish", "secret");

    private final SandboxPolicy.Builder policy = SandboxPolicy.builder();
    private final Path base;

    /** Keys have no order, so the mode is applied last, where it is seen to contradict a rule and cannot drop one. */
    private @Nullable String mode;

    Settings(Path base) {
        this.base = base;
    }

    @Override
    public void set(String key, Object value) {
        if (key.equals(NETWORK)) {
            mode = text(key, value);
        } else {
            option(key).apply(policy, text(key, value), base);
        }
    }

    @Override
    public void setAll(String key, List<?> values, IntConsumer before) {
        PolicyOption option = option(key);
        if (option.repeatable()) {
            for (int i = 0; i < values.size(); i++) {
                before.accept(i);
                option.apply(policy, text(key, values.get(i)), base);
            }
        } else if (option.syntax().contains("[,")) {
            set(key, values.stream().map(value -> text(key, value)).collect(Collectors.joining(",")));
        } else {
            throw new IllegalArgumentException(key + " takes one value, not a list");
        }
    }

    @Override
    public void setPair(PairTable table, String name, Object value) {
        if (table == PairTable.ENV) {
            policy.env(name, table.text(name, value));
        } else {
            set(table.key, table.pair(name, value));
        }
    }

    @Override
    public boolean isStray(PairTable table, String name, Object value) {
        if (table == PairTable.LABEL) {
            return Keys.OF_PROFILE.names().contains(name);
        }
        return LIKE_AN_OPTION.matcher(name).matches()
                || (value instanceof TomlArray && Keys.OF_PROFILE.names().contains(name))
                || (LIKE_A_RULE.contains(name) && build().network().isFiltered());
    }

    @Override
    public void check() {
        build();
    }

    SandboxPolicy build() {
        SandboxPolicy ruled = policy.build();
        if (mode == null) {
            return ruled;
        }
        SandboxPolicy.Builder builder = ruled.toBuilder();
        option(NETWORK).apply(builder, mode, base);
        SandboxPolicy built = builder.build();
        if (ruled.network().isFiltered() && !built.network().isFiltered()) {
            throw new IllegalArgumentException("network is " + built.network().mode()
                    + ", but other keys are those of a filtered network; remove them, or set network to filtered");
        }
        return built;
    }

    private static PolicyOption option(String key) {
        return PolicyOption.named(key).orElseThrow(() -> Keys.OF_PROFILE.unknown(key));
    }
}
