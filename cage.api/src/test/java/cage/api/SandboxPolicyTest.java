package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class SandboxPolicyTest {
    @Test
    void theDefaultsIsolateAndSetNoLimit() {
        SandboxPolicy policy = SandboxPolicy.defaults();

        assertThat(policy.mounts()).isEmpty();
        assertThat(policy.network()).isEqualTo(Network.none());
        assertThat(policy.user()).isEqualTo(User.of(1000, 1000));
        assertThat(policy.pidNamespace()).isTrue();
        assertThat(policy.newSession()).isFalse();
        assertThat(policy.stopWithCaller()).isFalse();
        assertThat(policy.timeout()).isEmpty();
        assertThat(policy.memory()).isEmpty();
    }

    @Test
    void aBadValueIsRefusedAtOnceAndQuoted() {
        refused(policy -> policy.readOnly("/a", "in"), "absolute path, not a relative one: \"in\"");
        refused(policy -> policy.readOnly("/a", "/in/../etc"), "'..'");
        refused(policy -> policy.writable("/a", "/./"), "rootfs");
        refused(policy -> policy.writable("", "/a"), "must not be empty");
        refused(policy -> policy.copyOnWrite("/a\0", "/a"), "NUL character: \"/a\\x00\"");
        refused(policy -> policy.rootfs("/\ud800"), "surrogate");
        refused(policy -> policy.tmpfs("/t", 0), "tmpfs size must be positive");
        refused(policy -> policy.directory("~"), "working directory");
        refused(policy -> policy.env("", "a"), "name must not be empty");
        refused(policy -> policy.hostname("a b"), "\"a b\"");
        refused(policy -> policy.hostname("a".repeat(65)), "1 to 64");
        refused(policy -> policy.user(-1, 0), "a uid must be from 0");
        refused(policy -> policy.user(65_534, 1), "pick another uid");
        refused(policy -> policy.hostUser(1, 0), "must not be root");
        refused(policy -> policy.network(Network.host().connectOnly(65_536)), "65536");
        refused(policy -> policy.denySyscalls("open at"), "\"open at\"");
        refused(policy -> policy.timeout(Duration.ZERO), "timeout must be positive");
        refused(policy -> policy.grace(Duration.ofSeconds(-1)), "grace must be positive");
        refused(policy -> policy.memory(-1), "memory must be positive");
        refused(policy -> policy.processes(0), "processes must be from 1");
    }

    @Test
    void aTimeThatNoClockCanCountIsRefusedRatherThanWrapped() {
        Duration longest = Duration.ofNanos(Long.MAX_VALUE);

        assertThat(SandboxPolicy.builder().timeout(longest).build().timeout()).contains(longest);
        refused(policy -> policy.timeout(longest.plusNanos(1)), "292 years");
        refused(policy -> policy.cpuTime(ChronoUnit.FOREVER.getDuration()), "292 years");
    }

    @Test
    void mountsAreSortedAndTheirOrderAndSpellingDoNotMatter() {
        SandboxPolicy one = SandboxPolicy.builder()
                .tmpfs("/a/b/")
                .readOnly(Path.of("/missing"), "//a/.")
                .build();
        SandboxPolicy other =
                SandboxPolicy.builder().readOnly("/missing", "/a").tmpfs("/a/b").build();

        assertThat(one).isEqualTo(other).hasSameHashCodeAs(other);
        assertThat(one.mounts()).extracting(Mount::target).containsExactly("/a", "/a/b");
    }

    @Test
    void aTargetTakesOneMountUntilThatIsRemoved() {
        SandboxPolicy.Builder policy = SandboxPolicy.builder().tmpfs("/a").writable("/x", "/a/");

        assertThatIllegalArgumentException()
                .isThrownBy(policy::build)
                .withMessageContainingAll("tmpfs 512M at /a", "rw /x at /a");
        assertThat(policy.withoutMount("/a/").tmpfs("/a", 1).build().mounts()).hasSize(1);
    }

    @Test
    void theLastWordOnAVariableHolds() {
        SandboxPolicy policy = SandboxPolicy.builder()
                .keepEnv("A")
                .env("A", "1")
                .env("B", "2")
                .keepEnv("B")
                .env("C", "3")
                .withoutEnv("C")
                .build();

        assertThat(policy.env()).isEqualTo(Map.of("A", "1"));
        assertThat(policy.keepEnv()).containsExactly("B");
    }

    @Test
    void aBuiltPolicyNeverChanges() {
        SandboxPolicy.Builder builder = SandboxPolicy.builder().env("A", "1");
        SandboxPolicy policy = builder.build();

        builder.env("A", "2").tmpfs("/t").denySyscalls("socket");
        policy.toBuilder().keepEnv("A").allowSyscalls(SyscallGroup.DEBUG);

        assertThat(policy).isEqualTo(SandboxPolicy.builder().env("A", "1").build());
        for (Runnable change : List.<Runnable>of(
                policy.env()::clear,
                policy.keepEnv()::clear,
                policy.mounts()::clear,
                policy.denySyscalls()::clear,
                policy.allowSyscalls()::clear)) {
            assertThatExceptionOfType(UnsupportedOperationException.class).isThrownBy(change::run);
        }
    }

    @Test
    void theTieIsPartOfAPolicy() {
        SandboxPolicy tied = SandboxPolicy.builder().stopWithCaller(true).build();

        assertThat(tied.toBuilder().build()).isEqualTo(tied).isNotEqualTo(SandboxPolicy.defaults());
    }

    @Test
    void aSettingThatIsPutBackLeavesNoTrace() {
        SandboxPolicy changed =
                SandboxPolicy.builder().hostname("a").mountProc(false).build();
        SandboxPolicy restored = changed.toBuilder()
                .hostname("sandbox")
                .mountProc(true)
                .denySyscalls()
                .build();

        assertThat(restored).isEqualTo(SandboxPolicy.defaults()).hasSameHashCodeAs(SandboxPolicy.defaults());
        assertThat(changed.hostname()).isEqualTo("a");
    }

    @Test
    void settingsWithOneDefaultAndOneValueDiffer() {
        assertThat(SandboxPolicy.builder().stack(4096).build())
                .isNotEqualTo(SandboxPolicy.builder().fileSize(4096).build());
    }

    @Test
    void noTextShowsTheValueOfAVariable() {
        assertThat(SandboxPolicy.builder().env("TO\nKEN", "s3cret").build())
                .hasToString("SandboxPolicy{keep-env=[TO\\nKEN]}");
        for (Consumer<SandboxPolicy.Builder> slip : List.<Consumer<SandboxPolicy.Builder>>of(
                policy -> policy.env("A", "s3cret\0"),
                policy -> policy.env("A=s3cret", ""),
                policy -> policy.keepEnv("A=s3cret\0"))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> slip.accept(SandboxPolicy.builder()))
                    .withMessageNotContaining("s3cret");
        }
    }

    private static void refused(Consumer<SandboxPolicy.Builder> setting, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> setting.accept(SandboxPolicy.builder()))
                .withMessageContaining(message);
    }
}
