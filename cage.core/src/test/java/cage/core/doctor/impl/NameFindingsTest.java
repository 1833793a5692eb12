package cage.core.doctor.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Connection;
import cage.api.Finding;
import cage.api.Network;
import cage.api.SandboxPolicy;
import java.net.InetAddress;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NameFindingsTest {
    private static final Network ALLOWING = Network.filtered().allow("a.test");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pip install x                            | a.test
            curl HTTP://A.Test./8080                 | a.test:80
            curl http://me:1234@a.test/x             | a.test:80
            curl https://a.test:8443 http://a.test   | a.test:8443 a.test:80
            pip install git+ssh://git@a.test/x       | a.test:22
            git clone git@a.test:x/y                 | a.test:22
            --url=jdbc:postgresql://a.test/db        | a.test:5432
            curl a.test 2>/dev/null                  | a.test
            wget a.test/2024/x.tgz                   | a.test
            cat </dev/tcp/a.test/13                  | a.test:13
            nc a.test 25                             | a.test:25
            --broker=b.test:1,a.test:9092            | a.test:9092
            curl http://beta.test:81 a.test.evil:82  | a.test
            curl http://a.test:99999 a.test:0        | a.test
            """)
    void thePortComesFromWhatTheCommandWasGiven(String command, String rules) {
        assertThat(remedies(findings(Network.none(), command, Setback.lookup("A.test", ""))))
                .isEqualTo("--allow-host " + rules.replace(" ", " --allow-host "));
    }

    @Test
    void anInternationalUrlGivesThePortOfItsAsciiName() {
        assertThat(remedies(findings(Network.none(), "http://bücher.test/", Setback.lookup("xn--bcher-kva.test", ""))))
                .isEqualTo("--allow-host xn--bcher-kva.test:80");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "*.org",
                "a.test:22",
                "--no-proc",
                "a.test --rw /",
                "$(id).test",
                "a\".test",
                "a\n.test",
                "bücher.test",
                "a..test",
                "10.0.0.1",
                "0x7f000001",
                "a.localhost",
                "1.0.0.10.in-addr.arpa"
            })
    void aNameThatWouldMeanSomethingElseInARuleGetsNone(String name) {
        assertThat(findings(Network.none(), "", Setback.lookup(name, "")))
                .singleElement()
                .matches(finding -> finding.remedy().isEmpty());
    }

    @Test
    void aDenialCountsForItsPortAlone() {
        Network network = Network.filtered().deny("*.test:80");

        assertThat(remedies(findings(network, "http://a.test https://a.test", Setback.lookup("a.test", ""))))
                .isEqualTo("--allow-host a.test");
    }

    @ParameterizedTest
    @CsvSource({
        "127.0.0.1, a.test:443=127.0.0.1:443, false",
        "fd00::1, 'a.test:443=[fd00:0:0:0:0:0:0:1]:443', false",
        "169.254.7.7, a.test:443=169.254.7.7:443, true"
    })
    void aHostServiceHasTheAddressAndALinkLocalOneIsWithheld(String address, String rule, boolean withheld)
            throws Exception {
        Finding finding = findings(ALLOWING, "", denied("a.test", 443, "name it with host-service", address))
                .get(0);

        assertThat(finding.remedy().get(0).value()).isEqualTo(rule);
        assertThat(finding.withheld()).isEqualTo(withheld);
    }

    @Test
    void anAllowedHostThatIsDeniedForAnotherReasonGetsNoRule() throws Exception {
        Finding finding = findings(ALLOWING, "", denied("a.test", 443, "the server name differs", "203.0.113.1"))
                .get(0);

        assertThat(finding.remedy()).isEmpty();
        assertThat(finding.detail()).isEqualTo("the server name differs");
    }

    @Test
    void anotherPortOfAHostServiceLeadsToItsServer() throws Exception {
        Network network = Network.filtered().hostService("db.test:1=[::1]:2");

        assertThat(findings(network, "", denied("db.test", 3, "no rule", "::1"))
                        .get(0)
                        .remedy()
                        .get(0)
                        .value())
                .isEqualTo("db.test:3=[0:0:0:0:0:0:0:1]:3");
    }

    @Test
    void anotherPortOfALinkLocalHostServiceIsWithheld() throws Exception {
        Network network = Network.filtered().hostService("db.test:1=169.254.7.7:2");

        assertThat(findings(network, "", denied("db.test", 3, "no rule", "::1")))
                .singleElement()
                .matches(Finding::withheld);
    }

    @Test
    void noMoreRulesAreProposedThanANetworkCanHave() {
        Network network = Network.filtered()
                .allow(IntStream.range(0, 999).mapToObj(i -> "n" + i + ".test").toArray(String[]::new));

        assertThat(remedies(findings(network, "", Setback.lookup("a.test", ""), Setback.lookup("b.test", ""))))
                .isEqualTo("--allow-host a.test");
    }

    private static Setback denied(String host, int port, String reason, String address) throws Exception {
        return Setback.of(Connection.builder(host, Connection.Verdict.DENIED)
                        .port(port)
                        .reason(reason)
                        .address(InetAddress.getByName(address))
                        .build())
                .orElseThrow();
    }

    private static List<Finding> findings(Network network, String command, Setback... setbacks) {
        RuleProposals proposals =
                new RuleProposals(SandboxPolicy.builder().network(network).build());
        return NameFindings.of(network, List.of(setbacks), new Mentions(List.of(command)), proposals, false);
    }

    private static String remedies(List<Finding> findings) {
        return findings.stream()
                .flatMap(finding -> finding.remedy().stream())
                .map(Object::toString)
                .collect(Collectors.joining(" "));
    }
}
