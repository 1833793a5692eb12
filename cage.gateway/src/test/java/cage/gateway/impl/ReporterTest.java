package cage.gateway.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Connection;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReporterTest {
    private final List<Connection> heard = new ArrayList<>();
    private final Reporter reporter = new Reporter(heard::add, null);

    @Test
    void aFloodOfRefusalsIsCountedInFull() {
        for (int i = 0; i < 50_000; i++) {
            reporter.add(Connection.builder("n" + i, Connection.Verdict.DENIED).build());
        }
        reporter.close();

        assertThat(heard).hasSizeBetween(1000, 5000);
        assertThat(heard.stream().mapToLong(told -> 1 + told.omitted()).sum()).isEqualTo(50_000);
    }

    @Test
    void noFloodHidesAConnectionThatMayHaveReachedItsServer() {
        for (int i = 0; i < 2000; i++) {
            reporter.add(Connection.builder("noise", Connection.Verdict.DENIED).build());
        }
        heard.clear();

        reporter.add(Connection.builder("allowed", Connection.Verdict.ALLOWED).build());
        reporter.add(Connection.builder("cut later", Connection.Verdict.DENIED)
                .sent(100)
                .build());

        assertThat(heard).extracting(Connection::host).containsExactly("allowed", "cut later");
    }
}
