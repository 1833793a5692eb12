package cage.core.names.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Terminal;
import cage.core.plan.impl.CommandPlan;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Requests;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A detached sandbox outlives an upgrade. The fixtures are what the first release's init said and was sent. */
class ReleasedMessagesTest {
    private static final Path FIXTURES = Path.of("src/test/resources/messages-1");

    @Test
    void itsReplyIsRead() throws IOException {
        Info info = new Info("released", 9, Reply.read(Files.readAllBytes(FIXTURES.resolve("info"))));

        assertThat(info.hasDoor()).isTrue();
        assertThat(info.toValue().command()).containsExactly("sleep", "60");
        assertThat(info.toValue().layers()).contains("pid-namespace", "seccomp");
    }

    @Test
    void whatIsSentToARunningInitIsWhatItKnows() throws IOException {
        Command command = Command.builder("cat", "-n")
                .env("A", "b")
                .directory("/tmp")
                .stdin(new byte[] {1, 2})
                .timeout(Duration.ofSeconds(3))
                .build();
        List<ByteBuffer> frames = new ArrayList<>(new CommandPlan(command, null, true).toFrames());
        frames.addAll(
                List.of(Requests.signal(Protocol.SIGTERM), Requests.resize(Terminal.of(80, 24)), Requests.untie()));
        ByteArrayOutputStream sent = new ByteArrayOutputStream();
        try (WritableByteChannel out = Channels.newChannel(sent)) {
            for (ByteBuffer frame : frames) {
                out.write(frame);
            }
        }

        assertThat(FIXTURES.resolve("requests")).hasBinaryContent(sent.toByteArray());
    }
}
