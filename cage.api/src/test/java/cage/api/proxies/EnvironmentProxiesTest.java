package cage.api.proxies;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.URI;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class EnvironmentProxiesTest {
    private static String way(Map<String, String> environment, String host, int port) throws IOException {
        URI server = URI.create(port == 80 ? "http://" + host : "https://" + host + ":" + port);
        Proxy proxy = new EnvironmentProxies(environment).select(server).get(0);
        return proxy.address() instanceof InetSocketAddress address
                ? proxy.type() + " " + address.getHostString() + ":" + address.getPort()
                : "direct";
    }

    @ParameterizedTest
    @CsvSource({
        "http://proxy.test:3128/, HTTP proxy.test:3128",
        "proxy.test:3128, HTTP proxy.test:3128",
        "HTTP://u:p@my_proxy, HTTP my_proxy:80",
        "http://[2001:db8::1]:8, HTTP [2001:db8::1]:8",
        "socks5h://proxy.test, SOCKS proxy.test:1080",
        "'', direct"
    })
    void readsAUrl(String value, String expected) throws IOException {
        assertThat(way(Map.of("https_proxy", value), "a.test", 443)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"https://u:secret@proxy.test", "socks4://proxy.test", "u:secret@proxy.test:65536", "a b"})
    void aValueThatItCannotUseIsNeitherPassedOverNorQuoted(String value) {
        assertThatIOException()
                .isThrownBy(() -> way(Map.of("https_proxy", value), "a.test", 443))
                .withMessageStartingWith("https_proxy: expected")
                .withMessageNotContaining("secret");
    }

    @Test
    void thePortPicksTheVariable() throws IOException {
        Map<String, String> both = Map.of("HTTP_PROXY", "plain", "https_proxy", "tls", "HTTPS_PROXY", "upper");
        assertThat(way(both, "a.test", 80)).isEqualTo("HTTP plain:80");
        assertThat(way(both, "a.test", 22)).isEqualTo("HTTP tls:80");
        assertThat(way(Map.of("https_proxy", "tls", "all_proxy", "all"), "a.test", 80))
                .isEqualTo("HTTP all:80");
        assertThat(way(Map.of("HTTP_PROXY", "forged", "REQUEST_METHOD", "GET"), "a.test", 80))
                .isEqualTo("direct");
    }

    @ParameterizedTest
    @CsvSource({
        "*, a.test, true",
        "'b.test, A.test.', a.test, true",
        "a.test, x_y.a.test, true",
        ".a.test, a.test, true",
        "*.a.test, x.a.test, true",
        "a.test, xa.test, false",
        "a.test:443, a.test, true",
        "a.test:80, a.test, false",
        "',,', a.test, false",
        "10.0.0.0/8, 10.1.2.3, true",
        "10.0.0.0/8, 11.1.2.3, false",
        "2.3, 10.1.2.3, false",
        "fd00::/8, [fd00::1], true",
        "[fd00::1]:443, [fd00::1], true",
        "'', localhost, true",
        "'', 127.0.0.2, true",
        "'', [::1], true"
    })
    void noProxyExempts(String list, String host, boolean exempt) throws IOException {
        assertThat(way(Map.of("https_proxy", "proxy", "no_proxy", list), host, 443))
                .isEqualTo(exempt ? "direct" : "HTTP proxy:80");
    }

    @Test
    void decodesThePassword() throws IOException {
        PasswordAuthentication credentials =
                Objects.requireNonNull(new EnvironmentProxies(Map.of("https_proxy", "http://a%5Cb:p+%40:@%@proxy"))
                        .credentials(URI.create("https://a.test/"), Proxy.NO_PROXY, ""));
        assertThat(credentials.getUserName()).isEqualTo("a\\b");
        assertThat(new String(credentials.getPassword())).isEqualTo("p+@:@%");
    }
}
