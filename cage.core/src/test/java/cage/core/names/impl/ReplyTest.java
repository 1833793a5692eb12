package cage.core.names.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.core.spi.FrameWriter;
import cage.core.wire.impl.Description;
import cage.core.wire.impl.Protocol;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class ReplyTest {
    private static final Description DESCRIPTION = new Description(
            "helper",
            77,
            "shop",
            List.of("sleep", "9"),
            Map.of("timeout", List.of("1m")),
            true,
            List.of("seccomp"),
            true,
            new Description.Reach(List.of("TOKEN"), true));

    @Example
    void aReplyOfALaterVersionWithMoreFieldsIsRead() {
        Reply reply =
                Reply.read(reply(2).putText("a later field").end().toBytes()).orElseThrow();
        assertThat(reply)
                .isEqualTo(new Reply(5, 42, Instant.ofEpochSecond(3), 2, Duration.ofMillis(1), 4096, DESCRIPTION));
    }

    @Property(seed = "1")
    void aReplyThatIsCutShortIsNoReply(@ForAll @IntRange(min = 1, max = 140) int missing) {
        byte[] whole = reply(1).end().toBytes();
        assertThat(Reply.read(Arrays.copyOf(whole, whole.length - missing))).isEmpty();
    }

    @Property(seed = "1")
    void aDamagedReplyIsRefusedOrShownAsOneLine(@ForAll @IntRange(max = 140) int at, @ForAll byte value) {
        byte[] bytes = reply(1).end().toBytes();
        bytes[at] = value;
        assertThat(new Info("job", 9, Reply.read(bytes)).toValue().toString())
                .startsWith("job (")
                .doesNotContainPattern("\\p{Cntrl}");
    }

    private static FrameWriter reply(int version) {
        FrameWriter out = new FrameWriter()
                .begin(Protocol.FRAME_INFO)
                .putInt(Protocol.PROTOCOL_MAGIC)
                .putInt(version);
        return out.putInt(5)
                .putInt(42)
                .putLong(3_000_000_000L)
                .putInt(2)
                .putLong(1_000_000)
                .putLong(4096)
                .putBytes(DESCRIPTION.toBytes());
    }
}
