package cage.gateway.dns.impl;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class QueryTest {
    /** "WWW.Example.org", as dig asks for it: with recursion, and an option for larger answers. */
    private static final String QUESTION = "03575757074578616d706c65036f72670000010001";

    private static final String ASKED = "abcd01200001000000000001" + QUESTION + "00002904d0000000000000";

    @Test
    void anAnswerRepeatsTheQuestionAsItWasSpelt() {
        Query query = parse(ASKED).orElseThrow();

        assertThat(query.name()).isEqualTo("www.example.org");
        assertThat(query.wantsAddress()).isTrue();
        assertThat(ByteBufUtil.hexDump(query.answer(0xC612_0002)))
                .isEqualTo("abcd85800001000100000000" + QUESTION + "c00c0001000100000e100004c6120002");
        assertThat(ByteBufUtil.hexDump(query.noName())).isEqualTo("abcd85830001000000000000" + QUESTION);
        assertThat(ByteBufUtil.hexDump(query.noRecord())).isEqualTo("abcd85800001000000000000" + QUESTION);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "abcd81000001000000000000" + QUESTION, // an answer
                "abcd29000001000000000000" + QUESTION, // an update
                "abcd01000002000000000000" + QUESTION + QUESTION,
                "abcd010000010000000000000377", // cut
                "abcd01000001000000000000c00c00010001" // a name that points at itself
            })
    void anythingElseIsDropped(String message) {
        assertThat(parse(message)).isEmpty();
    }

    @Property(tries = 20_000)
    void noDamageThrowsOrMakesALargeAnswer(
            @ForAll @Size(max = 6) List<@IntRange(min = 0, max = 43 * 256 + 255) Integer> edits,
            @ForAll @IntRange(min = 12, max = 44) int length) {
        byte[] message = HexFormat.of().parseHex(ASKED);
        edits.forEach(edit -> message[edit >> 8] = edit.byteValue());

        Query.parse(Unpooled.wrappedBuffer(message, 0, length)).ifPresent(query -> {
            assertThat(query.name()).hasSizeLessThanOrEqualTo(255);
            assertThat(query.answer(1).readableBytes()).isLessThanOrEqualTo(length + 16);
        });
    }

    private static Optional<Query> parse(String message) {
        return Query.parse(Unpooled.wrappedBuffer(HexFormat.of().parseHex(message)));
    }
}
