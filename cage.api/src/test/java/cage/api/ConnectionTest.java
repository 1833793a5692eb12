package cage.api;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Connection.Verdict;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ConnectionTest {
    @Test
    void aCopyHasEveryValueAndTheOriginalIgnoresItsBuilder() {
        Connection.Builder builder = Connection.builder("a.test", Verdict.ALLOWED)
                .port(443)
                .reason("cut")
                .address(InetAddress.getLoopbackAddress())
                .sent(1)
                .received(2)
                .start(Instant.EPOCH)
                .duration(Duration.ofMillis(3))
                .omitted(4);
        Connection original = builder.build();
        builder.sent(9);
        Connection copy = original.toBuilder().verdict(Verdict.FAILED).build();

        assertThat(original).hasToString("allowed a.test:443: cut");
        assertThat(copy).hasToString("failed a.test:443: cut");
        assertThat(copy.address()).contains(InetAddress.getLoopbackAddress());
        assertThat(copy)
                .extracting(
                        Connection::sent,
                        Connection::received,
                        Connection::start,
                        Connection::duration,
                        Connection::omitted)
                .containsExactly(1L, 2L, Instant.EPOCH, Duration.ofMillis(3), 4L);
    }

    @Test
    void aDeniedNameHasNoPortAndItsReasonIsOnePrintableLine() {
        Connection denied = Connection.builder("a.test", Verdict.DENIED)
                .reason("one\ntwo\033[2J")
                .build();

        assertThat(denied.port()).isEmpty();
        assertThat(denied.toString()).matches("denied a.test: one[ -~]+two[ -~]+");
    }
}
