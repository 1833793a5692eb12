package cage.gateway.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Network;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HostFilterTest {
    private final HostFilter rules = new HostFilter(Network.filtered()
            .allow("*.example.org", "*.example.org:80", "example.test:22")
            .hostService("db.example.org:5432")
            .deny("ads.example.org", "*.old.example.org:443")
            .secret("TOKEN@api.test:8443", "a value"));

    @Test
    void aNameHasThePortsOfAllItsRulesLessTheDenied() {
        assertThat(rules.portsOf("a.b.example.org")).containsExactly(80, 443);
        assertThat(rules.portsOf("db.example.org")).containsExactly(80, 443, 5432);
        assertThat(rules.portsOf("a.old.example.org")).containsExactly(80);
        assertThat(rules.portsOf("api.test")).containsExactly(8443);
        assertThat(rules.whyNot("a.old.example.org", 443)).isEqualTo("denied by deny-host *.old.example.org:443");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "example.org",
                "badexample.org",
                "ads.example.org",
                "a.example.test",
                ".example.org",
                "other.test/.example.org",
                "other.test\0.example.org",
                "other.test:1 x.example.org",
                "a.example.org\n"
            })
    void theseHaveNone(String name) {
        assertThat(rules.portsOf(name)).isEmpty();
    }
}
