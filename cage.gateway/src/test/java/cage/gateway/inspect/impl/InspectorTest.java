package cage.gateway.inspect.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** The fuzzer's checks, on inputs that need no fuzzer. */
class InspectorTest {
    @Test
    void theFuzzerStartsFromInputsThatPass() throws Exception {
        for (String seed : InspectorFuzzer.seeds()) {
            assertThat(InspectorFuzzer.play(seed, () -> 100).refusal()).isEmpty();
        }
    }

    @Test
    void theFuzzersServerSeesAnotherName() {
        assertThat(InspectorFuzzer.namesIn(Hellos.helloFor("other.test"))).containsExactly("other.test");
        assertThat(InspectorFuzzer.namesIn("GET / HTTP/1.1\r\nHost: other.test\r\n\r\n"))
                .containsExactly("other.test");
    }

    @Property(tries = 2000, seed = "1")
    void anySplitOfADamagedConversationGivesOneVerdictAndNoOtherName(@ForAll Random random) throws Exception {
        List<String> seeds = InspectorFuzzer.seeds();
        StringBuilder input = new StringBuilder(seeds.get(random.nextInt(seeds.size())));
        for (int edits = random.nextInt(4); edits > 0; edits--) {
            String donor = seeds.get(random.nextInt(seeds.size()));
            int from = random.nextInt(donor.length());
            int at = random.nextInt(input.length());
            input.replace(
                    at,
                    at + random.nextInt(3),
                    donor.substring(from, Math.min(donor.length(), from + 1 + random.nextInt(1 << random.nextInt(7)))));
        }
        InspectorFuzzer.fuzzerTestOneInput(input.toString().getBytes(ISO_8859_1));
    }
}
