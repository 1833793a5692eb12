package cage.gateway.route.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchIOException;

import cage.api.proxies.Proxies;
import cage.gateway.spi.DeniedException;
import cage.gateway.spi.Stage;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.PasswordAuthentication;
import java.net.Proxy;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Routes are only planned here: nothing is looked up or dialled. */
class ItineraryTest {
    private static final Proxy FIRST = proxy(Proxy.Type.HTTP, 1);
    private static final Proxy SECOND = proxy(Proxy.Type.HTTP, 2);
    private static final Proxy SOCKS = proxy(Proxy.Type.SOCKS, 3);
    private static final String CONNECT = "CONNECT a.test:443 HTTP/1.1\r\nHost: a.test:443\r\n";
    private static final String PASSWORD = "Proxy-Authorization: Basic dXNlcjpzZWNyZXQ=\r\n";
    private static final String FORBIDDEN = "HTTP/1.1 403 Forbidden\r\n\r\n";
    private static final String CHALLENGE = "HTTP/1.1 407 Who\r\nProxy-Authenticate: Digest realm=\"other\"\r\n"
            + "proxy-authenticate: basic realm=\"office\"\r\n\r\n";

    private final List<Proxy> failed = new ArrayList<>();
    private final List<String> realms = new ArrayList<>();
    private @Nullable PasswordAuthentication credentials = new PasswordAuthentication("user", "secret".toCharArray());

    private static Proxy proxy(Proxy.Type type, int port) {
        return new Proxy(type, new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    }

    private static List<InetAddress> addresses(String... literals) {
        return Stream.of(literals)
                .map(NetUtil::createInetAddressFromIpAddressString)
                .toList();
    }

    private Route route(int port, Proxy... ways) throws IOException {
        return route(new Server("a.test", port, List.of(), List.of()), ways);
    }

    private Route route(Server server, Proxy... ways) throws IOException {
        return Itinerary.start(server, new Proxies() {
            @Override
            public List<Proxy> select(URI uri) {
                return List.of(ways);
            }

            @Override
            public void connectFailed(URI uri, Proxy proxy, IOException failure) {
                failed.add(proxy);
            }

            @Override
            public @Nullable PasswordAuthentication credentials(URI uri, Proxy proxy, String realm) {
                realms.add(realm);
                return credentials;
            }
        });
    }

    private static Piped open(Route route) throws IOException {
        return new Piped(route.stages(), 1);
    }

    private static Route after(Route route, IOException failure) throws IOException {
        return Objects.requireNonNull(route.detour()).after(failure);
    }

    private static Route after(Route route, String answer) throws IOException {
        return after(route, catchIOException(() -> open(route).answer(answer)));
    }

    @Test
    void aDirectRouteHasOnlyThePublicAddressesAndTheFamiliesTakeTurns() throws IOException {
        List<InetAddress> open = addresses("203.0.113.1", "203.0.113.2", "203.0.113.3", "2001:db8::1");
        Route route = route(new Server("a.test", 443, open, addresses("10.0.0.1")), Proxy.NO_PROXY);
        assertThat(route.addresses())
                .extracting(InetSocketAddress::getAddress)
                .containsExactly(open.get(0), open.get(3), open.get(1), open.get(2));
        assertThatThrownBy(() -> route(443, Proxy.NO_PROXY)).hasMessage("the host cannot resolve a.test");
    }

    @Test
    void aProxyIsNotAskedForANameWithAnyPrivateAddress() {
        Server mixed = new Server("a.test", 443, addresses("203.0.113.1"), addresses("10.0.0.1"));
        assertThatThrownBy(() -> route(mixed, FIRST))
                .isInstanceOf(DeniedException.class)
                .hasMessageContaining("10.0.0.1");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 1000})
    void aTunnelIsReadyOnlyAfterTheProxysWholeAnswer(int piece) throws IOException {
        Piped piped = new Piped(route(443, FIRST).stages(), piece);
        piped.answer("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.0 200 Established\r\nContent-Length: 9\r\n");
        assertThat(piped.ready).isFalse();
        piped.answer("\r\ngreeting").send("hello");
        assertThat(piped.ready).isTrue();
        assertThat(piped.atSandbox).hasToString("greeting");
        assertThat(piped.atProxy).hasToString(CONNECT + "\r\nhello");
    }

    @Test
    void whatIsNoProxyGivesWayToTheNext() throws IOException {
        Server server = new Server("a.test", 443, addresses("203.0.113.1"), List.of());
        Route second = after(route(server, FIRST, SECOND, SOCKS, Proxy.NO_PROXY), "SSH-2.0\r\n");
        assertThat(second.addresses()).containsExactly((InetSocketAddress) SECOND.address());
        Route third = after(second, "HTTP/1.1 200 OK\r\n" + "x".repeat(20_000));
        Route direct = after(third, catchIOException(open(third)::proxyEnds));
        assertThat(direct.addresses()).isEqualTo(server.addresses());
        assertThat(failed).containsExactly(FIRST, SECOND, SOCKS);
    }

    @Test
    void theLastFailureNamesItsProxy() {
        assertThatThrownBy(() -> after(route(443, FIRST), new IOException("Connection refused")))
                .hasMessage("the proxy localhost:1: Connection refused");
        assertThat(failed).containsExactly(FIRST);
    }

    @Test
    void aRefusalIsFinal() {
        assertThatThrownBy(() -> after(route(443, FIRST, Proxy.NO_PROXY), FORBIDDEN))
                .hasMessage("the proxy localhost:1: it answered 403 Forbidden");
        assertThatThrownBy(() -> after(route(80, FIRST, SECOND), "HTTP/1.1 502 Bad\33[2J\r\n\r\n"))
                .hasMessage("the proxy localhost:1: it answered 502 Bad");
        assertThat(failed).isEmpty();
    }

    @Test
    void aPasswordIsSentOnceAndOnlyWhenAskedFor() throws IOException {
        Route first = route(443, FIRST);
        assertThat(realms).isEmpty();
        assertThat(open(after(first, CHALLENGE)).atProxy).hasToString(CONNECT + PASSWORD + "\r\n");
        assertThat(realms).containsExactly("office");

        assertThatThrownBy(() -> after(after(route(443, FIRST), CHALLENGE), CHALLENGE))
                .hasMessageEndingWith("it did not accept the user and password");
        assertThatThrownBy(() -> after(route(443, FIRST), CHALLENGE.replace("basic", "NTLM")))
                .hasMessageEndingWith("does not offer Basic authentication");
        credentials = null;
        assertThatThrownBy(() -> after(route(443, FIRST), CHALLENGE)).hasMessageEndingWith("no password is set for it");
    }

    @Test
    void eachWayGetsInnerStagesOfItsOwn() throws IOException {
        Route first = route(443, FIRST, SECOND).behind(() -> List.of(new Stage() {}));
        Route second = after(first, new IOException("down"));
        assertThat(second.stages()).hasSize(2).doesNotContainAnyElementsOf(first.stages());
        assertThat(second.stages().get(1)).isInstanceOf(ConnectTunnel.class);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 1000})
    void withoutATunnelTheProxyGetsOneRequestForTheServer(int piece) throws IOException {
        String body = "Transfer-Encoding: chunked\r\n";
        String hop = "Connection: upgrade\r\nUpgrade: websocket\r\nproxy-authorization: own\r\n";
        String chunks = "\r\n2\r\nok\r\n0\r\n\r\n";
        Piped piped = new Piped(after(route(80, FIRST), FORBIDDEN).stages(), piece);
        piped.send(
                "POST /?a HTTP/1.1\r\nHost: a.test\r\n" + hop + body + chunks + "GET http://b.test/ HTTP/1.1\r\n\r\n");
        assertThat(piped.atProxy)
                .hasToString("POST http://a.test:80/?a HTTP/1.1\r\nHost: a.test\r\n" + body + PASSWORD
                        + "Connection: close\r\n" + chunks);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "GET http://b.test/\r\n",
                "GET http://b.test/ HTTP/1.1\r\n\r\n",
                "GET @b.test/ HTTP/1.1\r\n\r\n",
                "OPTIONS * HTTP/1.1\r\n\r\n",
                "connect / HTTP/1.1\r\n\r\n",
                "TRACE / HTTP/1.1\r\nMax-Forwards: 0\r\n\r\n",
                "GET / HTTP/1.1\rContent-Length: 1\r\n\r\n",
                "SSH-2.0-OpenSSH\r\n",
                "\26\3\1"
            })
    void withoutATunnelTheProxyGetsNothingElse(String sent) throws IOException {
        Piped piped = open(after(route(8080, FIRST), FORBIDDEN));
        assertThatThrownBy(() -> piped.send(sent)).isInstanceOf(DeniedException.class);
        assertThat(piped.atProxy).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"\1abcd", "\3\2ab", "\0040123456789abcdef"})
    void socksAsksForTheName(String bound) throws IOException {
        Piped piped = open(route(443, SOCKS)).answer("\5\0\5\0\0" + bound + "p");
        assertThat(piped.ready).isFalse();
        assertThat(piped.answer("pgreeting").atSandbox).hasToString("greeting");
        assertThat(piped.atProxy).hasToString("\5\1\0" + "\5\1\0\3\6a.test\1\273");
    }

    @Test
    void anErrorPageThatCouldQuoteThePasswordIsWithheld() throws IOException {
        String interim = "HTTP/1.1 100 Continue\r\n\r\n";
        String success = interim + "HTTP/1.1 200 OK\r\n\r\nbody";
        String error = "HTTP/1.1 503 Down\r\nX: y\r\n\r\n" + PASSWORD;
        assertThat(open(after(route(80, FIRST), FORBIDDEN)).answer(success).atSandbox)
                .hasToString(success);
        assertThat(open(after(route(80, FIRST), FORBIDDEN)).answer(interim + error).atSandbox)
                .hasToString(interim + "HTTP/1.1 503 Error\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        credentials = null;
        assertThat(open(after(route(80, FIRST), FORBIDDEN)).answer(error).atSandbox)
                .hasToString(error);
    }

    @Test
    void socksLogsInAndTellsOfARefusal() throws IOException {
        Server service = new Server("10.0.0.1", 80, addresses("10.0.0.1"), List.of());
        assertThat(open(after(route(service, SOCKS), "\5\377")).answer("\5\2\1\0").atProxy)
                .hasToString("\5\1\2" + "\1\4user\6secret" + "\5\1\0\1\12\0\0\1\0\120");
        assertThatThrownBy(() -> after(after(route(80, SOCKS), "\5\377"), "\5\2\1\1"))
                .hasMessageEndingWith("it did not accept the user and password");
        assertThatThrownBy(() -> after(route(80, SOCKS), "\5\0\5\2")).hasMessageEndingWith("not allowed by its rules");
        assertThatThrownBy(() -> after(route(80, SOCKS), "\0\133")).hasMessageEndingWith("not SOCKS 5");
    }
}
