package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.net.Authenticator;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Certificates and proxies. */
class ConnectorTest extends ClientFixture {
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
        names = name -> new InetAddress[] {InetAddress.getByName("127.0.0.1")};
        ScriptedServer registry = registry();
        trust("other.test:" + registry.port());
        assertThat(failure(() -> manifest(open("other.test:" + registry.port() + "/a"))))
                .contains("not trusted", "matching other.test");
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
        RemoteRepository repository = open("inside.test:" + plain.getLocalPort() + "/a");
        new Thread(firstByte).start();
        assertThat(failure(() -> manifest(repository))).contains("plain HTTP is for loopback only");
        assertThat(firstByte.get()).as("a TLS handshake").isEqualTo(22);
    }

    @Test
    void aProxyGetsItsOwnPasswordAndNoOther() throws Exception {
        ScriptedServer registry = registry();
        ScriptedServer proxy = server(call -> {
            if (call.header("Proxy-Authorization").equals("Basic " + Login.encode("bo", "p@ss+"))) {
                call.write("HTTP/1.1 200 OK\r\n\r\n");
                registry.takeOver(call.socket());
            } else {
                call.reply(407, "", "Proxy-Authenticate: Basic realm=\"office\"");
            }
        });
        trust("registry.test");
        proxies = new HttpsProxyVariables(Map.of("HTTPS_PROXY", "http://bo:wrong@" + proxy.authority()));
        assertThat(failure(() -> manifest(open("registry.test/a"))))
                .contains("407", "proxy's password")
                .doesNotContain("wrong");
        proxies = new HttpsProxyVariables(Map.of("HTTPS_PROXY", "http://bo:p%40ss+@" + proxy.authority()));
        assertThat(manifest(open("registry.test/a"))).isEqualTo(MANIFEST);

        Authenticator before = Authenticator.getDefault();
        closedLater(() -> Authenticator.setDefault(before));
        Authenticator.setDefault(new Authenticator() {
            @Override
            protected PasswordAuthentication getPasswordAuthentication() {
                return new PasswordAuthentication("bo", "p@ss+".toCharArray());
            }
        });
        proxies = new ProxyChoice.Selected(ProxySelector.of(new InetSocketAddress("127.0.0.1", proxy.port())));
        assertThat(manifest(open("registry.test/a"))).isEqualTo(MANIFEST);
        assertThat(registry.headers("Proxy-Authorization")).containsExactly("", "");

        int asked = proxy.accepted.get();
        assertThat(manifest(open(server(call -> call.reply(200, MANIFEST))))).isEqualTo(MANIFEST);
        assertThat(proxy.accepted).as("loopback needs no proxy").hasValue(asked);
    }

    @Test
    void aSocksProxyIsGivenTheName() throws Exception {
        ScriptedServer registry = registry();
        ServerSocket socks = closedLater(new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1")));
        AtomicReference<String> asked = new AtomicReference<>();
        new Thread(new FutureTask<>(() -> {
                    try (Socket client = socks.accept()) {
                        InputStream in = client.getInputStream();
                        in.skipNBytes(in.readNBytes(2)[1]);
                        client.getOutputStream().write(new byte[] {5, 0});
                        asked.set(new String(in.readNBytes(in.readNBytes(5)[4]), UTF_8));
                        in.skipNBytes(2);
                        client.getOutputStream().write(new byte[] {5, 0, 0, 1, 0, 0, 0, 0, 0, 0});
                        registry.takeOver(client);
                        return null;
                    }
                }))
                .start();
        trust("registry.test");
        proxies = new HttpsProxyVariables(Map.of("all_proxy", "socks5h://127.0.0.1:" + socks.getLocalPort()));
        assertThat(manifest(open("registry.test/a"))).isEqualTo(MANIFEST);
        assertThat(asked).hasValue("registry.test");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "*|a.test|true",
                "b.test, A.test|x.a.test|true",
                ".a.test|a.test|true",
                "*.a.test|x.a.test|true",
                "a.test:443|a.test|true",
                "192.0.2.0/25|192.0.2.9|true",
                "2001:db8::/32|[2001:db8::9]|true",
                "192.0.2.9|192.0.2.9|true",
                "''|a.test|false",
                "a.test|xa.test|false",
                "a.test:80|a.test|false",
                "192.0.2.0/25|192.0.2.200|false",
                "::/0|192.0.2.9|false"
            })
    void noProxyExempts(String list, String name, boolean exempt) throws Exception {
        ProxyChoice choice = new HttpsProxyVariables(Map.of("https_proxy", "proxy.test:3128", "NO_PROXY", list));
        Proxy proxy = new Proxy(Proxy.Type.HTTP, InetSocketAddress.createUnresolved("proxy.test", 3128));
        assertThat(choice.to(new Origin(true, name, 443))).containsExactly(exempt ? Proxy.NO_PROXY : proxy);
    }

    @Test
    void aBadProxyVariableIsRefusedUnseen() {
        proxies = new HttpsProxyVariables(Map.of("https_proxy", "ftp://bo:sesame@proxy.test"));
        assertThat(failure(() -> manifest(open("registry.test/a"))))
                .contains("https_proxy")
                .doesNotContain("sesame");
    }
}
