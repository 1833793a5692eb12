package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.List;
import java.util.function.ToLongFunction;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Positive;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UnitsTest {
    @ParameterizedTest
    @CsvSource({
        "512M, 536870912",
        "512m, 536870912",
        "512MiB, 536870912",
        "' 512\u00a0MB ', 536870912",
        "512Mi, 536870912",
        "1.5G, 1610612736",
        ".5k, 512",
        "2T, 2199023255552",
        "010, 10",
        "100 bytes, 100"
    })
    void readsSizes(String text, long bytes) {
        assertThat(Units.parseSize(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource({"90s, PT90S", "2m, PT2M", "1m30s, PT90S", "1 h 5 min, PT65M", "1.5H, PT90M", "250ms, PT0.25S", "1d, P1D"
    })
    void readsDurations(String text, Duration duration) {
        assertThat(Units.parseDuration(text)).isEqualTo(duration);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "0", "0M", "-1M", "1.5", "1,5G", "1e3", "M", "5X", "1G1M", "0.0001k", "8388608T"})
    void refusesASizeAndQuotesIt(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Units.parseSize(text))
                .withMessageEndingWith("not \"" + text + "\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "30", "0s", "-1s", "1m30", "1m-30s", "1:30", "1,5s", "2 months", "0.1ns", "106752d"})
    void refusesADurationAndQuotesIt(String text) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Units.parseDuration(text))
                .withMessageEndingWith("not \"" + text + "\"");
    }

    @Property(seed = "20265")
    void whatIsWrittenReadsBackExactly(@ForAll @Positive long number, @ForAll @IntRange(max = 50) int shift) {
        long round = Math.max(1, number >> shift << shift);

        assertThat(Units.parseSize(Units.formatSize(round))).isEqualTo(round);
        assertThat(Units.parseDuration(Units.formatDuration(Duration.ofNanos(number))))
                .hasNanos(number);
    }

    @Property(seed = "20266")
    void anyTextIsPositiveOrRefused(
            @ForAll @StringLength(max = 6) @Chars({'0', '1', '9', '.', ' ', '-', 'm', 's', 'T', 'b', '\n'})
                    String text) {
        for (ToLongFunction<String> parser : List.<ToLongFunction<String>>of(
                Units::parseSize, time -> Units.parseDuration(time).toNanos())) {
            try {
                assertThat(parser.applyAsLong(text)).isPositive();
            } catch (IllegalArgumentException e) {
                assertThat(e).hasMessageMatching("expected .*");
            }
        }
    }
}
