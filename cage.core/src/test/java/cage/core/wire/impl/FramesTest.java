package cage.core.wire.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import cage.api.PolicyOption;
import cage.core.spi.FrameWriter;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;

class FramesTest {
    @Property(seed = "1", tries = 200)
    void framesArriveWholeHoweverTheStreamIsCut(
            @ForAll @Size(max = 8) List<byte[]> bodies, @ForAll @IntRange(min = 1, max = 40) int piece) {
        FrameWriter out = new FrameWriter();
        bodies.forEach(body -> out.begin(Protocol.FRAME_OUTPUT).putBytes(body).end());
        List<ByteBuffer> received = new ArrayList<>();
        FrameAssembler assembler = new FrameAssembler((type, fields) -> received.add(fields.takeBytes()));
        byte[] stream = out.toBytes();
        for (int at = 0; at < stream.length; at += piece) {
            assembler.add(ByteBuffer.wrap(stream, at, Math.min(piece, stream.length - at)));
        }
        assertThat(received).isEqualTo(bodies.stream().map(ByteBuffer::wrap).toList());
    }

    @Example
    void anAbsurdLengthAndAnUnknownStepAreRefused() {
        FrameAssembler assembler = new FrameAssembler((type, fields) -> {});
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        assembler.add(new FrameWriter().putInt(1).putInt(-1).toBuffer()));
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        Failure.read(new Fields(new FrameWriter().putInt(999).toBuffer())))
                .withMessageContaining("999");
    }

    @Property(seed = "1", tries = 50)
    void aDescriptionFitsWhatTheInitTakes(
            @ForAll @IntRange(max = 30_000) int length, @ForAll @IntRange(min = 1, max = 20_000) int count) {
        List<String> words = Collections.nCopies(count, "猫".repeat(length));
        Map<String, List<String>> policy = new LinkedHashMap<>();
        PolicyOption.all().forEach(option -> policy.put(option.name(), words));
        List<String> labels = Collections.nCopies(32, "k".repeat(64) + "=" + "猫".repeat(255));
        policy.put("label", labels);
        byte[] bytes = new Description(
                        "jnr", 1, "", words, policy, true, List.of(), false, new Description.Reach(List.of(), true))
                .toBytes();
        assertThat(bytes.length).isLessThan(112 << 10);
        Description read = Description.read(new Fields(ByteBuffer.wrap(bytes)));
        assertThat(read.policy()).containsOnlyKeys(policy.keySet()).containsEntry("label", labels);
        assertThat(read.policyIsWhole()).isEqualTo(read.policy().equals(policy));
    }
}
