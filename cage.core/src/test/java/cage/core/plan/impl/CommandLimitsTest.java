package cage.core.plan.impl;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.SandboxPolicy;
import org.junit.jupiter.api.Test;

class CommandLimitsTest {
    @Test
    void aMainCommandTightensEachLimitAndLoosensNone() {
        assertThat(CommandLimits.tighten(SandboxPolicy.defaults(), command(1, 2, 3)))
                .isEqualTo(policy(1, 2, 3));
        assertThat(CommandLimits.tighten(policy(5, 5, 5), command(4, 6, 4))).isEqualTo(policy(4, 5, 4));
        assertThat(CommandLimits.tighten(policy(5, 5, 5), command(6, 4, 6))).isEqualTo(policy(5, 4, 5));
        assertThat(CommandLimits.tighten(
                        policy(5, 5, 5), Command.builder("true").memory(4).build()))
                .isEqualTo(policy(5, 4, 5));
    }

    /** A policy keeps its description, which a copy for each launch would work out anew. */
    @Test
    void oneWithoutLimitsLeavesThePolicyAsItIs() {
        SandboxPolicy policy = policy(5, 5, 5);

        assertThat(CommandLimits.tighten(policy, Command.of("true"))).isSameAs(policy);
        assertThat(CommandLimits.tighten(policy, null)).isSameAs(policy);
    }

    private static SandboxPolicy policy(long seconds, long memory, long output) {
        return SandboxPolicy.builder()
                .cpuTime(ofSeconds(seconds))
                .memory(memory)
                .maxOutput(output)
                .build();
    }

    private static Command command(long seconds, long memory, long output) {
        return Command.builder("true")
                .cpuTime(ofSeconds(seconds))
                .memory(memory)
                .maxOutput(output)
                .build();
    }
}
