package cage.core.plan.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.SandboxPolicy;
import cage.core.host.Architecture;
import cage.core.host.Host;
import cage.core.host.IdRanges;
import org.junit.jupiter.api.Test;

class IdentityTest {
    private static final String ALL_IDS = "         0          0 4294967295\n";

    @Test
    void anOrdinaryUserHasOneId() throws Exception {
        Identity identity = Identity.of(SandboxPolicy.defaults(), host(501, ALL_IDS));
        assertThat(identity).isEqualTo(new Identity(501, 501, "1000 501 1\n", "1000 501 1\n", "", ""));
    }

    @Test
    void rootsCommandIsAnotherUserWhoTakesRootsPlaceInBinds() throws Exception {
        Identity identity = Identity.of(SandboxPolicy.defaults(), host(0, ALL_IDS));
        assertThat(identity.uidMap()).isEqualTo("1000 65530 1\n0 0 1\n");
        assertThat(identity.bindUidMap()).isEqualTo("0 65530 1\n1 1 65529\n65530 0 1\n65531 65531 4294901764\n");
    }

    @Test
    void uidZeroInsideIsNotRootOutside() throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder().user(0, 0).build();
        assertThat(Identity.of(policy, host(0, ALL_IDS)).uidMap()).isEqualTo("0 65530 1\n1 0 1\n");
    }

    @Test
    void rootOfASmallNamespaceGivesItsHighestId() throws Exception {
        assertThat(Identity.of(SandboxPolicy.defaults(), host(0, "0 1000 1\n1 100000 999\n"))
                        .hostUid())
                .isEqualTo(999);
    }

    @Test
    void rootOfANamespaceWithOneIdIsAnOrdinaryUser() throws Exception {
        assertThat(Identity.of(SandboxPolicy.defaults(), host(0, "0 1000 1\n")).uidMap())
                .isEqualTo("1000 0 1\n");
    }

    @Test
    void aHostUserThatCannotBeHadIsRefused() {
        SandboxPolicy policy = SandboxPolicy.builder().hostUser(5000, 5000).build();
        assertThatThrownBy(() -> Identity.of(policy, host(501, ALL_IDS))).hasMessageContaining("only root");
        assertThatThrownBy(() -> Identity.of(policy, host(0, "0 1000 100\n")))
                .hasMessageContaining("5000:5000 does not exist");
    }

    private static Host host(long id, String map) {
        return new Host(Architecture.X86_64, 1, id, id, IdRanges.parse(map), IdRanges.parse(map), false);
    }
}
