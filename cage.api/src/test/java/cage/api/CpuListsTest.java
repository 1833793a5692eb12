package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CpuListsTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "2|2",
                "0-3,8|0-3,8",
                "8,3,1,2,2|1-3,8",
                "' 0 - 1 , 4 '|0-1,4",
                "0-2,1-5|0-5",
                "7-7|7",
                "010|10",
                "1-6:2|1,3,5",
                "0-8191|0-8191"
            })
    void aListHasOneWrittenForm(String given, String written) {
        assertThat(CpuLists.format(CpuLists.parse(given))).isEqualTo(written);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "1.5", "50%", "all", "0x3", "-1", "1-", "1,", "0 1", "0-4:0", "2:2", "99999999999"})
    void whatNamesNoProcessorsIsRefused(String list) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SandboxPolicy.builder().cpus(list))
                .withMessageContainingAll("is no count", Text.quoted(list));
    }

    @Test
    void aRangeRunsForwardsAndEndsWhereKernelsDo() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> CpuLists.parse("3-1"))
                .withMessageContaining("backwards");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> CpuLists.parse("0-999999999"))
                .withMessage("cpus must be from 0 to 8191: 999999999");
    }

    @Test
    void aLaterListReplacesAnEarlierOne() {
        assertThat(SandboxPolicy.defaults().cpus()).isEmpty();
        assertThat(SandboxPolicy.builder().cpus("0-3").cpus(9, 2).build().cpus())
                .containsExactly(2, 9);
    }

    @Property(tries = 200)
    void anySetComesBack(@ForAll @Size(min = 1, max = 30) Set<@IntRange(max = 40) Integer> cpus) {
        Set<Integer> sorted = SandboxPolicy.builder()
                .cpus(cpus.stream().mapToInt(Integer::intValue).toArray())
                .build()
                .cpus();

        assertThat(CpuLists.parse(CpuLists.format(sorted))).isEqualTo(cpus);
    }
}
