package cage.image.registry.impl;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BlobDownloadTest extends ClientFixture {
    private static final int SIZE = BLOB.length();

    /** Honours Range, and hangs up after some bytes. */
    private static void part(ScriptedServer.Call call, int most) throws IOException {
        int from = call.header("Range").isEmpty()
                ? 0
                : Integer.parseInt(call.header("Range").replaceAll("\\D", ""));
        call.head(
                from == 0 ? 200 : 206,
                SIZE - from,
                from == 0 ? "A: b" : "Content-Range: bytes " + from + "-" + (SIZE - 1) + "/" + SIZE);
        call.write(BLOB.substring(from, Math.min(SIZE, from + most)));
        call.socket().close();
    }

    @Test
    void goesOnFromWhatTheFileHolds() throws Exception {
        write("blob", BLOB.substring(0, 1000));
        ScriptedServer server = server(call -> part(call, SIZE));
        assertThat(download(open(server))).isEqualTo(BLOB);
        assertThat(server.headers("Range")).containsExactly("bytes=1000-");
        assertThat(progress).isSorted().startsWith(1000L).endsWith((long) SIZE);
    }

    @Test
    void aWholeFileNeedsNoRequestAndALongerOneIsReplaced() throws Exception {
        ScriptedServer server = server(call -> part(call, SIZE));
        write("blob", BLOB);
        assertThat(download(open(server))).isEqualTo(BLOB);
        assertThat(server.accepted).hasValue(0);
        write("blob", "x" + BLOB);
        assertThat(download(open(server))).isEqualTo(BLOB);
    }

    @Test
    void anyNumberOfCutsIsSurvivedWhileItAdvances() throws Exception {
        ScriptedServer server = server(call -> part(call, 20_000));
        assertThat(download(open(server))).isEqualTo(BLOB);
        assertThat(server.calls).hasSize(10);
    }

    @Test
    void aFewBytesAtATimeAreNoAdvanceButAreKept() throws Exception {
        assertThat(failure(() -> download(open(server(call -> part(call, 10))))))
                .contains("closed the connection early", "5 attempts");
        assertThat(held()).isEqualTo(BLOB.substring(0, 50));
    }

    @Test
    void aServerWithoutRangesThatAlwaysCutsIsGivenUp() throws Exception {
        ScriptedServer server = server(call -> {
            call.head(200, SIZE);
            call.write(BLOB.substring(0, 50_000));
            call.socket().close();
        });
        assertThat(failure(() -> download(open(server)))).contains("5 attempts");
        assertThat(held()).isEqualTo(BLOB.substring(0, 50_000));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "200||0|1",
                "200|bytes 1000-199999/200000|1000|1",
                "206|bytes 500-199999/*|500|1",
                "206|bytes 0-199999/200000|0|1",
                "200||1000|2",
                "206||1000|2",
                "206|nonsense|1000|2",
                "206|bytes 2000-199999/200000|2000|2",
                "206|bytes 1000-199999/200000|0|2",
                "206|bytes 1000-199999/300000|1000|2",
                "416|bytes */200000|200000|2"
            })
    void anIgnoredOrGarbledRangeStillGivesTheBlob(int status, String range, int from, int requests) throws Exception {
        write("blob", BLOB.substring(0, 1000));
        ScriptedServer server = server(call -> {
            if (call.header("Range").isEmpty()) {
                call.reply(200, BLOB);
            } else {
                call.reply(status, BLOB.substring(from), range == null ? "A: b" : "Content-Range: " + range);
            }
        });
        assertThat(download(open(server))).isEqualTo(BLOB);
        assertThat(server.calls).hasSize(requests);
        assertThat(progress).isSorted();
    }

    @Test
    void anotherSizeIsRefused() throws Exception {
        assertThat(failure(() -> download(open(server(call -> call.reply(200, "short"))))))
                .contains("has 5 bytes where the manifest says 200000");
        assertThat(held()).isEmpty();
        ScriptedServer endless = server(call -> {
            call.write("HTTP/1.1 200 OK\r\n\r\n");
            call.drip(BLOB);
        });
        assertThat(failure(() -> download(open(endless)))).contains("more than 200000 bytes");
        assertThat(held().length()).isLessThanOrEqualTo(SIZE);
    }

    @Test
    void aStalledBodyIsResumed() throws Exception {
        timeouts = new ClientTimeouts(
                PATIENT.connect(),
                Duration.ofMillis(500),
                PATIENT.helper(),
                PATIENT.firstPause(),
                PATIENT.longestPause());
        ScriptedServer server = server(call -> {
            if (call.header("Range").isEmpty()) {
                call.head(200, SIZE);
                call.write(BLOB.substring(0, 1000));
                call.stall();
            } else {
                part(call, SIZE);
            }
        });
        assertThat(download(open(server))).isEqualTo(BLOB);
        assertThat(server.headers("Range")).contains("bytes=1000-");
    }

    @Test
    void aLinkIsNotWrittenThrough() throws Exception {
        Path other = write("other", "");
        Files.createSymbolicLink(root.resolve("blob"), other);
        failure(() -> download(open(server(call -> part(call, SIZE)))));
        assertThat(other).isEmptyFile();
    }
}
