package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NetworkTest {
    private static final List<String> RULES = List.of("allow-host", "deny-host", "host-service", "publish", "secret");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            allow-host   | example.org                  | example.org:443
            allow-host   | ' Example.ORG.:080 '         | example.org:80
            allow-host   | *.CDN.example.org.           | *.cdn.example.org:443
            allow-host   | Bücher.test                  | xn--bcher-kva.test:443
            allow-host   | *.BÜCHER。test。:65535       | *.xn--bcher-kva.test:65535
            allow-host   | XN--Bcher-kva.test           | xn--bcher-kva.test:443
            allow-host   | ｅｘａｍｐｌｅ.org           | example.org:443
            allow-host   | _srv.1st.test                | _srv.1st.test:443
            deny-host    | Example.org.                 | example.org
            deny-host    | *.example.org:22             | *.example.org:22
            host-service | DB.test.:5432                | db.test:5432=localhost:5432
            host-service | localhost:80=Other.test.:81  | localhost:80=other.test:81
            host-service | db:1=192.0.2.1:2             | db:1=192.0.2.1:2
            host-service | db:1=[2001:DB8::1]:2         | db:1=[2001:db8:0:0:0:0:0:1]:2
            host-service | db:1=[::ffff:192.0.2.1]:2    | db:1=192.0.2.1:2
            publish      | 8080:80                      | 127.0.0.1:8080:80
            publish      | 0.0.0.0:8080:80              | 0.0.0.0:8080:80
            publish      | [::1]:8080:80                | [0:0:0:0:0:0:0:1]:8080:80
            publish      | [fe80::1%2]:8080:80          | [fe80:0:0:0:0:0:0:1%2]:8080:80
            secret       | TOKEN@API.example.org.       | TOKEN@api.example.org:443:Authorization
            secret       | TOKEN@bücher.test:X-Key      | TOKEN@xn--bcher-kva.test:443:X-Key
            secret       | _t1@example.org:8443:x-key   | _t1@example.org:8443:x-key
            """)
    void aRuleHasOneFormThatMeansTheSame(String option, String written, String described) {
        SandboxPolicy policy = with(option, written);

        assertThat(policy.network().isFiltered()).isTrue();
        assertThat(PolicyOption.describe(policy)).containsEntry(option, List.of(described));
        assertThat(with(option, described)).isEqualTo(policy).hasSameHashCodeAs(policy);
        assertThat(with(option, written, option, described)).isEqualTo(policy);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            allow-host   | ''                     | is not a host name
            allow-host   | .                      | is not a host name
            allow-host   | .example.org           | is not a host name
            allow-host   | example..org           | is not a host name
            allow-host   | example.org..          | is not a host name
            allow-host   | a.test,b.test          | is not a host name
            allow-host   | a.test b.test          | is not a host name
            allow-host   | me@example.org         | is not a host name
            allow-host   | *                      | is not a host name
            allow-host   | *.                     | is not a host name
            allow-host   | *example.org           | is not a host name
            allow-host   | *.*.example.org        | is not a host name
            allow-host   | a.*.example.org        | is not a host name
            allow-host   | ＊.example.org         | is not a host name
            allow-host   | faß.test               | write its ASCII form
            allow-host   | https://example.org    | not a URL
            allow-host   | 192.0.2.0/24           | not a URL or a range
            allow-host   | 192.0.2.1              | is an address
            allow-host   | 192.0.2.1.:80          | is an address
            allow-host   | 3221225985             | is an address
            allow-host   | 0XC0000201             | is an address
            allow-host   | １９２.０.２.１        | is an address
            allow-host   | [2001:db8::1]:443      | is an address
            allow-host   | 2001:db8::1            | expected HOST or HOST:PORT
            allow-host   | LocalHost.             | host-service localhost:PORT
            allow-host   | *.localhost            | host-service localhost:PORT
            allow-host   | example.org:           | expected a port
            allow-host   | example.org:https      | expected a port
            allow-host   | example.org:+80        | expected a port
            allow-host   | example.org:4294967376 | expected a port
            allow-host   | example.org:0          | from 1 to 65535
            allow-host   | example.org:65536      | from 1 to 65535
            deny-host    | example.org:*          | expected a port
            deny-host    | 192.0.2.1              | is an address
            host-service | db                     | expected NAME:PORT
            host-service | db:1=                  | expected NAME:PORT
            host-service | db:1=other             | expected NAME:PORT
            host-service | db:1=::1:2             | expected NAME:PORT
            host-service | db:1=[::g]:2           | is not an IPv6 address
            host-service | db:1=[::1]?x:2         | is not an IPv6 address
            host-service | db:1=[192.0.2.1]:2     | is not an IPv6 address
            host-service | db:1=192.0.2.01:2      | expected a name, or an address such as
            host-service | db:1=192.0.2.256:2     | expected a name, or an address such as
            host-service | *.test:1               | is not a host name
            host-service | 192.0.2.1:1            | is an address
            host-service | db.localhost:1         | never look up
            host-service | Sandbox:1              | the sandbox's own host name
            publish      | 80                     | expected HOST_PORT:PORT
            publish      | ::1:8080:80            | IPv6 in brackets
            publish      | localhost:8080:80      | expected an address
            publish      | [::1]/64:8080:80       | is not an IPv6 address
            publish      | 0:80                   | from 1 to 65535
            publish      | 8080:80/udp            | expected a port
            """)
    void aMalformedRuleIsRefusedWithItsReason(String option, String rule, String reason) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> with(option, rule))
                .withMessageContaining(reason);
    }

    @Test
    void namesAndLabelsHaveTheLengthsOfDns() {
        String longest = ("a".repeat(63) + ".").repeat(3) + "b".repeat(61);

        assertThat(Network.filtered().allow(longest + ".").allowed())
                .map(HostRule::host)
                .containsExactly(longest);
        for (String name : List.of(longest + "b", "a".repeat(64) + ".test", "a.".repeat(100_000) + "test")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Network.filtered().allow(name))
                    .withMessageContaining("is not a host name");
        }
    }

    @Property(seed = "20270", tries = 2000)
    void anyTextComesBackFromItsDescriptionOrIsRefusedInOneLine(@ForAll("texts") String text) {
        for (String option : RULES) {
            SandboxPolicy policy;
            try {
                policy = with(option, text);
            } catch (IllegalArgumentException e) {
                assertThat(e).hasMessageMatching(option + ": \\P{Cntrl}*");
                continue;
            }
            assertThat(with(option, PolicyOption.describe(policy).get(option).get(0)))
                    .isEqualTo(policy);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "example.org,     example.org,      443, true",
        "example.org,     example.org,      80,  false",
        "example.org,     www.example.org,  443, false",
        "*.example.org,   a.b.example.org,  443, true",
        "*.example.org,   example.org,      443, false",
        "*.example.org,   anexample.org,    443, false",
        "*.example.org,   example.org.test, 443, false",
        "*.example.org:8, a.example.org,    8,   true"
    })
    void anAllowanceCoversItsNamesAtOnePort(String rule, String name, int port, boolean covered) {
        assertThat(Network.filtered().allow(rule).allowed().get(0).covers(name, port))
                .isEqualTo(covered);
    }

    @Test
    void aDenialWithoutAPortCoversAll() {
        assertThat(Network.filtered().deny("a.test", "a.test:443").denied())
                .map(rule -> rule.covers("a.test", 22))
                .containsExactly(true, false);
    }

    @Test
    void servicesAndPublishedPortsGiveTheirParts() throws Exception {
        Network network = Network.none().hostService("db:1=[::1]:2").publish(3, 4);

        assertThat(network.hostServices())
                .map(service -> List.of(service.name(), service.port(), service.target()))
                .containsExactly(List.of("db", 1, InetSocketAddress.createUnresolved("[0:0:0:0:0:0:0:1]", 2)));
        assertThat(network.published())
                .map(port -> List.of(port.onHost(), port.port()))
                .containsExactly(List.of(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 3), 4));
    }

    @Test
    void onePortLeadsToOnePlace() {
        Network network = Network.filtered().hostService("db:1").publish(3, 4);

        assertThat(network.hostService("db:2")
                        .publish("[::1]:3:5")
                        .publish(5, 4)
                        .published())
                .hasSize(3);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> network.hostService("DB:1=other:1"))
                .withMessageContaining("take the same port");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> network.publish("127.0.0.1:3:5"))
                .withMessageContaining("take the same port");
    }

    @Test
    void rulesOfAllKindsAreCountedTogether() {
        String[] hosts = IntStream.range(0, 999).mapToObj(i -> "h" + i).toArray(String[]::new);
        Network full = Network.filtered().allow(hosts).publish(1, 1);

        assertThat(full.allow("h0")).isEqualTo(full);
        assertThatIllegalArgumentException().isThrownBy(() -> full.deny("h0")).withMessageContaining("1000 rules");
    }

    @Test
    void aRuleChangesOnlyTheNetworkThatItReturns() {
        Network one = Network.none().allow("a.test");

        assertThat(one.allow("b.test").allowed()).map(HostRule::host).containsExactly("a.test", "b.test");
        assertThat(one.allowed()).hasSize(1).isUnmodifiable();
        assertThat(Network.none().allowed()).isEmpty();
    }

    @Test
    void namingTheFilteredNetworkChangesNothingBeforeOrAfterARule() {
        assertThat(List.of(
                        with("network", "filtered", "allow-host", "a.test"),
                        with("allow-host", "a.test", "network", " Filtered"),
                        with("network", "none", "allow-host", "a.test"),
                        with("network", "host", "network", "filtered", "allow-host", "a.test")))
                .containsOnly(with("allow-host", "a.test"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "host"})
    void anotherModeDropsTheRulesAndKeepsTheLimitsOnPorts(String mode) {
        assertThat(with("allow-host", "a.test", "network-log", "log", "connect-ports", "80", "network", mode))
                .isEqualTo(with("network", mode, "connect-ports", "80"));
    }

    @ParameterizedTest
    @CsvSource({
        "allow-host, a.test",
        "deny-host, a.test",
        "host-service, db:1",
        "publish, 1:1",
        "secret, T@a.test",
        "network-log, log",
        "own-gateway, true"
    })
    void theHostsNetworkTakesNoRule(String option, String value) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> with("network", "host", option, value))
                .withMessageStartingWith(option + ": the host's network cannot be filtered");
    }

    @Test
    void aGatewayThatIsSwitchedOffAsksForNoNetwork() {
        assertThat(with("own-gateway", "false")).isEqualTo(SandboxPolicy.defaults());
        assertThat(with("own-gateway", "true", "own-gateway", "false")).isEqualTo(with("network", "filtered"));
    }

    @Test
    void theLogStartsAtTheBase() {
        assertThat(with("network-log", "net.log").network())
                .isEqualTo(Network.filtered().log(Path.of("/base/net.log")));
    }

    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.of(
                        "a", "Ü", "test", ".", "。", "*.", ":", ":80", "=", "T@", "[", "]", "[::1]", "1.2.3.4", "7",
                        "xn--", "-", " ", "\n", "\u00ad", "%", "🐢")
                .list()
                .ofMaxSize(6)
                .map(parts -> String.join("", parts));
    }

    /** Applies options, each given as its name and its value. */
    private static SandboxPolicy with(String... words) {
        SandboxPolicy.Builder policy = SandboxPolicy.builder();
        for (int i = 0; i < words.length; i += 2) {
            PolicyOption.named(words[i]).orElseThrow().apply(policy, words[i + 1], Path.of("/base"));
        }
        return policy.build();
    }
}
