package cage.core.sandbox.impl;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TailTest {
    @Test
    void holdsTheLastBytesHoweverTheyArrive() {
        Random random = new Random(1);
        byte[] stream = new byte[300];
        random.nextBytes(stream);
        for (int limit : new int[] {0, 1, 7, 64, 299, 300, 301}) {
            Tail tail = new Tail(limit);
            for (int sent = 0; sent < stream.length; ) {
                int count = Math.min(random.nextInt(40), stream.length - sent);
                tail.add(ByteBuffer.wrap(stream, sent, count));
                sent += count;

                int dropped = Math.max(0, sent - limit);
                assertThat(tail.dropped()).isEqualTo(dropped);
                assertThat(tail.toBytes()).isEqualTo(Arrays.copyOfRange(stream, dropped, sent));
            }
        }
    }
}
