package cage.core.spi;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AddressRangeTest {
    @Test
    void theNameServerIsTheSecondAddress() {
        assertThat(AddressRange.parse("198.18.0.0/15")).contains(AddressRange.USUAL);
        assertThat(AddressRange.format(AddressRange.USUAL.nameServer())).isEqualTo("198.18.0.1");
        assertThat(AddressRange.USUAL.contains(0xC613_FFFF)).isTrue();
        assertThat(AddressRange.USUAL.contains(0xC614_0000)).isFalse();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "10.0.0.0",
                "10.0.0.1/8",
                "10.0.0.0/24",
                "10.0.0.0/7",
                "10.256.0.0/16",
                "010.0.0.0/8",
                "127.0.0.0/8",
                "0.0.0.0/8",
                "224.0.0.0/8",
                "fd00::/8"
            })
    void theseAreNoRanges(String text) {
        assertThat(AddressRange.parse(text)).isEmpty();
    }
}
