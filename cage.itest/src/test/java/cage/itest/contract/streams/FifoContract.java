package cage.itest.contract.streams;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Redirect;
import cage.api.SandboxProcess;
import cage.itest.model.ModelBase;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.Before;
import org.junit.Test;

/** A FIFO as a stream, whose other end is opened after the start, or never. */
public class FifoContract extends ModelBase {
    private Path fifo;

    @Before
    public void createFifo() throws Exception {
        onHost("mkfifo -m 600 fifo");
        fifo = scratch.resolve("fifo");
    }

    @Test
    public void outputWaitsForALateReader() throws Exception {
        SandboxProcess process = start(
                DEFAULTS, sh("echo out; echo err >&2").stdout(Redirect.to(fifo)).stderr(Redirect.appendTo(fifo)));
        eventually(() -> assertThat(process.descendants()).isEmpty());
        assertThat(process.isAlive()).isTrue();

        assertThat(onHost("cat fifo")).isEqualTo("out\nerr");
        assertThat(process.waitFor()).isZero();
    }

    @Test
    public void aLateReaderSeesTheEndOfNoOutput() throws Exception {
        SandboxProcess process = start(DEFAULTS, sh("true").stdout(Redirect.to(fifo)));
        eventually(() -> assertThat(process.descendants()).isEmpty());

        assertThat(onHost("cat fifo")).isEmpty();
        assertThat(process.waitFor()).isZero();
    }

    @Test
    public void inputWaitsForALateWriter() throws Exception {
        SandboxProcess process = start(DEFAULTS, sh("cat").stdin(Redirect.from(fifo)));

        onHost("echo late >fifo");

        assertThat(process.getInputStream()).hasContent("late\n");
    }

    @Test
    public void oneThreadCanStartBothEndsInOneSandbox() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(DEFAULTS));
        SandboxProcess writer = closing(
                sandbox.exec(Command.builder("yes").stdout(Redirect.to(fifo)).build()));

        Command reader = sh("head -n 100000 | wc -l").stdin(Redirect.from(fifo)).build();

        assertThat(sandbox.run(reader).stdoutText()).isEqualTo("100000\n");
        assertThat(writer.await().signal()).hasValue(13);
    }

    @Test
    public void aTimeoutOrAKillEndsTheWaitForAReader() throws Exception {
        Command.Builder command = Command.builder("yes").stdout(Redirect.to(fifo));

        assertThat(start(DEFAULTS, command).destroyForcibly().await().killed()).isTrue();
        command = sh("echo unread").stdout(Redirect.to(fifo)).timeout(Duration.ofMillis(200));
        assertThat(start(DEFAULTS, command).await().limit()).contains(Limit.TIMEOUT);
    }

    @Test
    public void outputThatAKillDiscardsIsLost() throws Exception {
        SandboxProcess process = start(DEFAULTS, sh("echo unread").stdout(Redirect.to(fifo)));
        eventually(() -> assertThat(process.descendants()).isEmpty());

        assertThat(process.destroyForcibly().await().succeeded()).isFalse();
    }

    @Test
    public void theNameOfASocketIsNoStream() throws Exception {
        Path socket = scratch.resolve("socket");
        closing(ServerSocketChannel.open(StandardProtocolFamily.UNIX)).bind(UnixDomainSocketAddress.of(socket));

        assertThat(refusal(DEFAULTS, sh("true").stdout(Redirect.to(socket))))
                .hasMessageContainingAll(socket.toString(), "stdout", "ENXIO");
    }
}
