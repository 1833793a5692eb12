package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.ImageReference;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Certificates and proxies. */
class RoutesTest extends ClientFixture {
    private ScriptedServer registry() throws Exception {
        return tlsServer(call -> call.reply(200, MANIFEST));
    }

    @ParameterizedTest
    @ValueSource(strings = {"home/.config/containers", "home/.config/docker", "etc/containers", "etc/docker"})
    void anAuthorityCountsForItsRegistryAlone(String folder) throws Exception {
        ScriptedServer registry = registry();
        String pem = "\uFEFF" + Files.readString(identity().certificate()).replace("\n", "\r\n");
        write(folder + "/certs.d/" + registry.authority() + "/private.crt", pem);
        assertThat(manifest(open(registry))).isEqualTo(MANIFEST);
        assertThat(failure(() -> manifest(open("localhost:" + registry.port() + "/a"))))
                .contains("is not trusted");
    }

    @Test
    void theJvmsAuthoritiesCount() throws Exception {
        SSLContext before = SSLContext.getDefault();
        closedLater(() -> SSLContext.setDefault(before));
        SSLContext.setDefault(identity().context());
        assertThat(manifest(open(registry()))).isEqualTo(MANIFEST);
    }

    @Test
    void theNameMustMatch() throws Exception {
        ScriptedServer registry = registry();
        proxyTo(registry);
        trust("other.test");
        assertThat(failure(() -> manifest(open("other.test/a")))).contains("not trusted", "matching other.test");
        assertThat(registry.calls).isEmpty();
    }

    @Test
    void aBadCertificateFileIsNamed() throws Exception {
        ScriptedServer registry = registry();
        Path file = write("etc/docker/certs.d/" + registry.authority() + "/ca.crt", "nonsense");
        assertThat(failure(() -> manifest(open(registry)))).contains("cannot read certificates from " + file);
    }

    @Test
    void aNamedRegistryMustSpeakTls() throws Exception {
        ServerSocket plain = closedLater(new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1")));
        FutureTask<Integer> firstByte = new FutureTask<>(() -> {
            Socket socket = closedLater(plain.accept());
            int first = socket.getInputStream().read();
            socket.getOutputStream().write("HTTP/1.1 400 Bad Request\r\n\r\n".getBytes(UTF_8));
            return first;
        });
        RemoteRepository repository = open(INSIDE + ":" + plain.getLocalPort() + "/a");
        new Thread(firstByte).start();
        assertThat(failure(() -> manifest(repository))).contains("plain HTTP is for loopback only");
        assertThat(firstByte.get()).as("a TLS handshake").isEqualTo(22);
    }

    /** The JDK reads its rule on passwords for tunnels once, so this takes a JVM of its own. */
    @Test
    void aProxyGetsItsOwnPasswordAndNoOther() throws Exception {
        ScriptedServer registry = tlsServer(call ->
                call.reply(call.header("Authorization").isEmpty() ? 401 : 200, MANIFEST, "WWW-Authenticate: Basic"));
        ScriptedServer proxy = server(call -> {
            if (call.header("Proxy-Authorization").equals("Basic " + Login.encode("bo", "p@ss+"))) {
                call.write("HTTP/1.1 200 OK\r\n\r\n");
                registry.takeOver(call.socket());
            } else {
                call.reply(407, "", "Proxy-Authenticate: Basic realm=\"office\"");
            }
        });
        logIn("registry.test");
        write(
                "home/.config/containers/certs.d/registry.test/ca.crt",
                Files.readString(identity().certificate()));
        ProcessBuilder jvm = new ProcessBuilder(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-Djdk.net.hosts.file=" + write("hosts", "127.0.0.1 localhost"),
                "-Djdk.http.auth.tunneling.disabledSchemes=",
                "-Dcage.network.proxy=environment",
                "-cp",
                System.getProperty("java.class.path"),
                Pull.class.getName());
        jvm.environment().clear();
        jvm.environment().putAll(environment);
        jvm.environment().put("XDG_RUNTIME_DIR", root.toString());
        jvm.environment().put("HTTPS_PROXY", "http://bo:p%40ss+@" + proxy.authority());
        assertThat(jvm.redirectErrorStream(true).start().getInputStream()).hasContent(MANIFEST);
        assertThat(registry.headers("Proxy-Authorization")).containsExactly("", "");
        assertThat(proxy.headers("Authorization")).containsOnly("");
    }

    static final class Pull {
        public static void main(String[] arguments) throws IOException {
            try (RemoteRepository repository = RemoteRepository.open(ImageReference.parse("registry.test/a"))) {
                System.out.println(new String(repository.manifest("t").bytes(), UTF_8));
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"407, the proxy's password, 2", "403, answers 403 for registry.test, 1", "502, 5 attempts, 5"})
    void aProxysRefusalIsTold(int status, String message, int requests) throws Exception {
        ScriptedServer proxy = server(call -> call.reply(status, "", "Proxy-Authenticate: Basic"));
        ways = List.of(way(Proxy.Type.HTTP, proxy.port()));
        RemoteRepository repository = open("registry.test/a");
        assertThat(failure(() -> manifest(repository))).contains(message).doesNotContain("sesame");
        assertThat(proxy.calls).hasSize(requests);
        repository.close();
        await(() -> proxy.open.isEmpty());
    }

    @Test
    void aProxyThatIsDownGivesWayAndLoopbackNeedsNone() throws Exception {
        ScriptedServer proxy = proxyTo(registry());
        Socket deaf = closedLater(new Socket());
        deaf.bind(new InetSocketAddress("127.0.0.1", 0));
        ways = List.of(way(Proxy.Type.HTTP, deaf.getLocalPort()), ways.get(0));
        trust("registry.test");
        assertThat(manifest(open("registry.test/a"))).isEqualTo(MANIFEST);
        assertThat(manifest(open(server(call -> call.reply(200, MANIFEST))))).isEqualTo(MANIFEST);
        assertThat(proxy.accepted).hasValue(1);
    }

    @Test
    void aSocksProxyIsNotPassedOver() throws Exception {
        ways = List.of(way(Proxy.Type.SOCKS, registry().port()));
        assertThat(failure(() -> manifest(open("registry.test/a")))).contains("speaks SOCKS", "name an HTTP proxy");
    }
}
