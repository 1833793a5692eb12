package cage.api;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LabelsTest {
    private final SandboxPolicy.Builder policy = SandboxPolicy.builder();

    @Test
    void theyAreSortedAndALaterValueWins() {
        SandboxPolicy earlier = policy.label("team", "a").build();
        policy.label("example.org/job", "7").label("team", "b");

        assertThat(policy.build().labels()).containsExactly(entry("example.org/job", "7"), entry("team", "b"));
        assertThat(earlier.labels()).containsExactly(entry("team", "a"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a=b", " a, b ", "two\nlines", "naïve"})
    void aValueComesBackFromItsDescriptionAsItWas(String value) {
        Labels.add(policy, "key=" + value);

        assertThat(Labels.in(PolicyOption.describe(policy.build()))).containsExactly(entry("key", value));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-a", "a b", "a=b", "é", "a\n"})
    void aKeyIsAPlainWord(String key) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> policy.label(key, "value"))
                .withMessageEndingWith(Text.quoted(key));
    }

    @Test
    void theTextNeedsBothParts() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Labels.add(policy, "team"))
                .withMessageContaining("KEY=VALUE");
    }

    @Test
    void keysAndValuesAreBounded() {
        policy.label("k".repeat(64), "v".repeat(255));

        assertThatIllegalArgumentException().isThrownBy(() -> policy.label("k".repeat(65), ""));
        assertThatIllegalArgumentException().isThrownBy(() -> policy.label("k", "v".repeat(256)));
        assertThatIllegalArgumentException().isThrownBy(() -> policy.label("k", "\0"));
        assertThat(policy.build().labels()).hasSize(1);
    }

    @Test
    void aFullPolicyStillTakesANewValue() {
        for (int i = 0; i < 32; i++) {
            policy.label("k" + i, "old");
        }

        assertThatIllegalArgumentException()
                .isThrownBy(() -> policy.label("more", ""))
                .withMessageContaining("at most 32");
        assertThat(policy.label("k0", "new").build().labels()).hasSize(32).containsEntry("k0", "new");
    }
}
