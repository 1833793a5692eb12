package cage.gateway.http.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Network;
import cage.api.SandboxException;
import cage.api.Secret;
import cage.gateway.spi.Vault;
import java.io.IOException;
import java.security.Provider;
import java.security.Security;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.bouncycastle.asn1.ASN1OctetString;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralSubtree;
import org.bouncycastle.asn1.x509.NameConstraints;
import org.junit.jupiter.api.Test;

class VaultsTest {
    @Test
    void anUnfitValueIsRefusedAndNotShown() {
        Map.of(
                        "",
                        "is empty",
                        "hunter2",
                        "fewer than 8",
                        "hunter2hunter2\n",
                        "line break",
                        "hunter2\r\nHost: x",
                        "not printable ASCII",
                        "hunter2hunter\u00e9",
                        "not printable ASCII",
                        " hunter2hunter2",
                        "space",
                        "hunter2".repeat(2000),
                        "more than 8192")
                .forEach((value, fault) -> assertThatThrownBy(() -> new Vaults()
                                .create(Network.filtered()
                                        .secret("TOKEN@api.example.org", value)
                                        .secrets()))
                        .isInstanceOf(SandboxException.class)
                        .hasMessageContainingAll("TOKEN", fault)
                        .hasMessageNotContaining("hunter"));
    }

    @Test
    void aVariableHasOnePlaceholderForAllItsHostsAndAnotherInEachSandbox() throws IOException {
        List<Secret> secrets = Network.filtered()
                .secret("TOKEN@a.example.org", "12345678")
                .secret("TOKEN@b.example.org", "12345678")
                .secret("KEY@b.example.org", "12345678")
                .secrets();
        Vault first = new Vaults().create(secrets);
        Vault second = new Vaults().create(secrets);

        assertThat(first.placeholders()).containsOnlyKeys("TOKEN", "KEY");
        assertThat(first.placeholders().values())
                .doesNotHaveDuplicates()
                .doesNotContainAnyElementsOf(second.placeholders().values());
        assertThat(first.authority().getPublicKey())
                .isNotEqualTo(second.authority().getPublicKey());
        assertThat(Security.getProviders()).extracting(Provider::getName).doesNotContain("BC");
    }

    @Test
    void theAuthorityExcludesSubdomainsAndAddressesButNoHostOfItsOwn() throws Exception {
        X509Certificate authority = Authority.create(new TreeSet<>(Set.of("a.test", "api.a.test", "b.test")))
                .certificate();
        String id = Extension.nameConstraints.getId();
        NameConstraints constraints = NameConstraints.getInstance(
                ASN1OctetString.getInstance(authority.getExtensionValue(id)).getOctets());

        assertThat(authority.getCriticalExtensionOIDs()).contains(id);
        assertThat(namesIn(constraints.getPermittedSubtrees())).containsExactly("a.test", "api.a.test", "b.test");
        assertThat(namesIn(constraints.getExcludedSubtrees()))
                .containsExactly(".api.a.test", ".b.test", "#" + "00".repeat(8), "#" + "00".repeat(32));
        assertThat(authority.getBasicConstraints()).isZero();
    }

    @Test
    void aCertificateLastsForYearsAndCanNameALongHost() throws Exception {
        String host = "a".repeat(60) + ".example.org";
        Authority authority = Authority.create(Set.of(host));
        X509Certificate issued = (X509Certificate) authority.issue(host).getCertificate();

        issued.verify(authority.certificate().getPublicKey());
        assertThat(issued.getSubjectAlternativeNames()).containsExactly(List.of(2, host));
        for (X509Certificate certificate : List.of(issued, authority.certificate())) {
            assertThat(certificate.getNotBefore()).isBefore(Instant.now().minus(Duration.ofDays(1)));
            assertThat(certificate.getNotAfter()).isAfter(Instant.now().plus(Duration.ofDays(3000)));
        }
    }

    private static List<String> namesIn(GeneralSubtree[] subtrees) {
        return Arrays.stream(subtrees)
                .map(subtree -> subtree.getBase().getName().toString())
                .toList();
    }
}
