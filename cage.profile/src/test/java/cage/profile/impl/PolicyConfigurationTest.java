package cage.profile.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import cage.api.Network;
import cage.api.SandboxPolicy;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PolicyConfigurationTest {
    @Test
    void takesEveryShapeOfValueAndPassesOverTheContainersKeys() {
        PolicyConfiguration configuration = PolicyConfiguration.of(Map.of(
                "service.pid",
                "cage.policy~grader",
                "felix.fileinstall.filename",
                "file:/etc/cage.policy-grader.cfg",
                "component.id",
                7L,
                "ro",
                new String[] {"/a", "/b:/c"},
                "tmpfs",
                List.of("/t:1M"),
                "connect-ports",
                new int[] {443},
                "processes",
                8,
                "new-session",
                "true",
                "env.MODE",
                "strict"));

        assertThat(configuration.name()).isEqualTo("grader");
        assertThat(configuration.policy())
                .isEqualTo(SandboxPolicy.builder()
                        .readOnly("/a", "/a")
                        .readOnly("/b", "/c")
                        .tmpfs("/t", 1 << 20)
                        .network(Network.none().connectOnly(443))
                        .processes(8)
                        .newSession(true)
                        .env("MODE", "strict")
                        .build());
    }

    @Test
    void textCanHoldAListAndLabelsHaveKeysOfTheirOwn() {
        PolicyConfiguration configuration = PolicyConfiguration.of(
                Map.of("name", "a", "ro", "[\"/a\", \"/b\"]", "rw", "/c,d", "label.app.name", "grader "));

        assertThat(configuration.policy())
                .isEqualTo(SandboxPolicy.builder()
                        .readOnly("/a", "/a")
                        .readOnly("/b", "/b")
                        .writable("/c,d", "/c,d")
                        .label("app.name", "grader")
                        .build());
    }

    @Test
    void spacesAtTheEndOfALineCountOnlyInAVariable() {
        PolicyConfiguration configuration =
                PolicyConfiguration.of(Map.of("name", "a", "ro", "/a:/in  ", "env", "A=1 ", "env.B", "2 "));

        assertThat(configuration.policy())
                .isEqualTo(SandboxPolicy.builder()
                        .readOnly("/a", "/in")
                        .env("A", "1 ")
                        .env("B", "2 ")
                        .build());
    }

    @Test
    void rulesOnBothSidesOfTheKeyNetworkAreKept() {
        PolicyConfiguration configuration = PolicyConfiguration.of(Map.of(
                "name", "a",
                "allow-host", new String[] {"a.test", "*.b.test:80"},
                "network", "filtered ",
                "network-log", "network.jsonl ",
                "publish", List.of("8080:80")));

        assertThat(configuration.policy().network())
                .isEqualTo(Network.filtered()
                        .allow("a.test", "*.b.test:80")
                        .log(Path.of("network.jsonl").toAbsolutePath())
                        .publish(8080, 80));
    }

    @Test
    void anotherModeNeitherDropsARuleNorGivesWayToOne() {
        for (String mode : List.of("none", "host")) {
            Map.of("deny-host", "a.test", "publish", "1:1")
                    .forEach((key, rule) -> assertThatIllegalArgumentException()
                            .isThrownBy(() -> PolicyConfiguration.of(Map.of("name", "a", "network", mode, key, rule)))
                            .withMessageContaining("network is " + mode + ", but other keys"));
        }
    }

    @Test
    void aGeneratedPidNeedsAName() {
        assertThat(PolicyConfiguration.of(Map.of("service.pid", "cage.policy.1", "name", "convert")))
                .isEqualTo(new PolicyConfiguration("convert", SandboxPolicy.defaults()));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> PolicyConfiguration.of(Map.of("service.pid", "cage.policy.1")))
                .withMessageContaining("cage.policy~NAME");
    }

    @Test
    void aMisspeltLimitIsNotPassedOver() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> PolicyConfiguration.of(Map.of("service.pid", "cage.policy~a", "cpu.time", "1s")))
                .withMessage(
                        "configuration cage.policy~a: unknown key \"cpu.time\"; the nearest known key is \"cpu-time\"");
    }
}
