package cage.itest.contract.network;

import static cage.itest.network.FakeServer.ECHO;
import static cage.itest.network.FakeServer.saying;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.SandboxProcess;
import cage.itest.network.NetworkBase;
import cage.itest.network.PythonClient;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.Test;

/** A connection through the gateway behaves as a direct one does. */
public class TcpStreamsContract extends NetworkBase {
    private static final String HOST = "tcp.example.org";

    @Test
    public void bytesPassUnchangedInBothDirectionsAtOnce() throws Exception {
        internet.tcp(HOST, 443, ECHO);

        assertThat(client(allowing(HOST)).run("""
                        import threading
                        data, connection = bytes(1) + os.urandom(16 << 20), dial("tcp.example.org")
                        threading.Thread(target=lambda: (connection.sendall(data), connection.shutdown(SHUT_WR))).start()
                        print(connection.makefile("rb").read() == data)
                        """)).isEqualTo("True");
    }

    @Test
    public void aServerCanSpeakFirst() throws Exception {
        ServerSocket server = internet.listen(HOST, 443);
        PythonClient client = connectedClient();
        Socket far = closing(server.accept());

        far.getOutputStream().write("220 ready".getBytes(UTF_8));

        assertThat(client.run("connection.recv(9, MSG_WAITALL).decode()")).isEqualTo("220 ready");
        client.run("connection.sendall(b'QUIT\\r\\n')");
        assertThat(far.getInputStream().readNBytes(6)).asString().isEqualTo("QUIT\r\n");
    }

    @Test
    public void aClientThatHasFinishedWritingStillReads() throws Exception {
        ServerSocket server = internet.listen(HOST, 443);
        PythonClient client = connectedClient();

        client.run("connection.sendall(b'question'); connection.shutdown(SHUT_WR)");
        try (Socket far = server.accept()) {
            assertThat(far.getInputStream().readAllBytes()).asString().isEqualTo("question");
            far.getOutputStream().write("answer".getBytes(UTF_8));
        }

        assertThat(client.run("rest(connection)")).isEqualTo("answer");
    }

    @Test
    public void aServerThatHasFinishedWritingStillReads() throws Exception {
        ServerSocket server = internet.listen(HOST, 443);
        PythonClient client = connectedClient();
        Socket far = closing(server.accept());

        far.getOutputStream().write("question".getBytes(UTF_8));
        far.shutdownOutput();

        assertThat(client.run("rest(connection)")).isEqualTo("question");
        client.run("connection.sendall(b'answer'); connection.close()");
        assertThat(far.getInputStream().readAllBytes()).asString().isEqualTo("answer");
    }

    /** The response has no length, so only the kind of its end tells whether it is whole. */
    @Test
    public void aDownloadThatIsCutIsAnErrorAndNotAShortFile() throws Exception {
        assumeProgram("curl");
        ServerSocket server = internet.listen(HOST, 80);

        for (boolean cut : List.of(false, true)) {
            SandboxProcess curl = start(allowing(HOST + ":80"), Command.builder("curl", "-sN", "http://" + HOST));
            try (Socket far = server.accept()) {
                BufferedReader request = new BufferedReader(new InputStreamReader(far.getInputStream(), UTF_8));
                assertThat(request.lines().takeWhile(line -> !line.isEmpty())).contains("Host: " + HOST);
                far.getOutputStream().write("HTTP/1.0 200 OK\r\n\r\npart\n".getBytes(UTF_8));
                assertThat(curl.inputReader().readLine()).isEqualTo("part");
                far.setSoLinger(cut, 0);
            }

            assertThat(endOf(curl).exitValue()).isEqualTo(cut ? 56 : 0);
        }
    }

    @Test
    public void aClientsResetReachesTheServerAsOne() throws Exception {
        ServerSocket server = internet.listen(HOST, 443);
        PythonClient client = connectedClient();
        InputStream far = closing(server.accept()).getInputStream();
        client.run("connection.sendall(b'part\\n')");
        assertThat(far.readNBytes(5)).asString().isEqualTo("part\n");

        client.run("connection.setsockopt(SOL_SOCKET, SO_LINGER, struct.pack('ii', 1, 0)); connection.close()");

        assertThatThrownBy(far::read).isInstanceOf(SocketException.class).hasMessageContaining("reset");
    }

    @Test
    public void aConnectionOutlastsSilenceBeforeAndAfterItsFirstBytes() throws Exception {
        internet.tcp(HOST, 443, ECHO);
        PythonClient client = connectedClient();
        assertThat(client.run("unused = dial('tcp.example.org'); print(echo(connection))"))
                .isEqualTo("ping");

        assertThat(client.run("time.sleep(6); print(echo(connection), echo(unused))"))
                .isEqualTo("ping ping");
    }

    @Test
    public void whatACommandSendsJustBeforeItExitsArrives() throws Exception {
        ServerSocket server = internet.listen(HOST, 443);

        for (int size : List.of(1, 1 << 20)) {
            Future<byte[]> arrived =
                    aside(() -> closing(server.accept()).getInputStream().readAllBytes());

            output(
                    allowing(HOST),
                    Command.builder("bash", "-c", "head -c " + size + " /dev/zero >/dev/tcp/" + HOST + "/443"));

            assertThat(arrived.get()).hasSize(size);
        }
    }

    @Test
    public void aServerThatNeverClosesDoesNotKeepTheSandbox() throws Exception {
        ServerSocket server = internet.listen(HOST, 443);
        PythonClient client = connectedClient();
        Socket far = closing(server.accept());

        client.end();

        assertThat(far.getInputStream().read()).isEqualTo(-1);
    }

    @Test
    public void aHostIsReachedAtWhicheverOfItsAddressesWorks() throws Exception {
        internet.tcp("2001:db8::1", 443, saying("six"));
        internet.tcp("203.0.113.3", 443, saying("four"));
        internet.silent("203.0.113.2", 443);
        internet.resolver().set("six.test", "2001:db8::1");
        internet.resolver().set("refusing-first.test", "203.0.113.1", "203.0.113.3");
        internet.resolver().set("silent-first.test", "203.0.113.2", "203.0.113.3");
        internet.resolver().set("silent-four.test", "203.0.113.2", "2001:db8::1");
        internet.resolver().set("refusing.test", "203.0.113.1", "2001:db8::2");
        PythonClient client = client(allowing("*.test"));

        assertThat(client.hear("six.test")).isEqualTo("six");
        assertThat(client.hear("refusing-first.test")).isEqualTo("four");
        assertThat(client.hear("silent-first.test")).isEqualTo("four");
        assertThat(client.hear("silent-four.test")).isEqualTo("six");
        assertThat(client.hear("refusing.test")).isEqualTo("ECONNRESET");
    }

    private PythonClient connectedClient() throws IOException {
        PythonClient client = client(allowing(HOST));
        assertThat(client.run("connection = dial('" + HOST + "')")).isEmpty();
        return client;
    }
}
