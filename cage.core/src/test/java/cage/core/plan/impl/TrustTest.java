package cage.core.plan.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.HostPath;
import cage.api.SandboxPolicy;
import cage.core.spi.Threads;
import cage.core.wire.impl.Protocol;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrustTest {
    private static final String BUNDLE = "/etc/ssl/certs/ca-certificates.crt";

    private static X509Certificate authority;
    private static X509Certificate usual;

    @TempDir
    Path host;

    private final SandboxPolicy.Builder policy = SandboxPolicy.builder();
    private final List<MountEntry> mounts = new ArrayList<>();

    @BeforeAll
    static void borrowTwoCertificates() throws Exception {
        TrustManagerFactory factory = TrustManagerFactory.getInstance("PKIX");
        factory.init((KeyStore) null);
        X509Certificate[] all = ((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers();
        authority = all[0];
        usual = all[1];
    }

    @BeforeEach
    void mountARootAndAWorkspace() throws IOException {
        mounts.add(bind("root", "", Protocol.ENTRY_READ_ONLY));
        mounts.add(bind("work", "/work", 0));
    }

    @Test
    void theRootsBundleIsCoveredWhereItsLinksLeadAndOnlyCertificatesAreCopied() throws Exception {
        write(
                "root/store/all.pem",
                "# note\n-----BEGIN PRIVATE KEY-----\nAAAA\n-----END PRIVATE KEY-----\n" + pem(usual));
        link("root/etc/ssl", "/../../real");
        link("root/real/certs/ca-certificates.crt", "../../store/all.pem");
        link("root/real/cert.pem", BUNDLE);

        Trust trust = trust();

        assertThat(trust.entries()).map(MountEntry::target).containsOnlyOnce("/store/all.pem");
        assertThat(textAt(trust, "/store/all.pem")).isEqualTo(pem(usual) + pem(authority));
        assertThat(trust.variables()).containsEntry("SSL_CERT_FILE", BUNDLE).containsEntry("PIP_CERT", BUNDLE);
        assertThat(textOf(trust, "NODE_EXTRA_CA_CERTS")).isEqualTo(pem(authority));
    }

    @Test
    void aHostileRootGetsNothingOfTheHostAndStopsNoLaunch() throws Exception {
        Path outside = write("outside.pem", pem(usual));
        link("root" + BUNDLE, outside.toString());
        link("root/etc/ssl/cert.pem", "../../../outside.pem");
        link("root/etc/pki", "pki");
        link("root/usr/lib/jvm", host.toString());
        write("root/etc/ssl/ca-bundle.pem", pem(usual) + " ".repeat(TrustFile.LONGEST));
        Path fifo =
                Files.createDirectories(host.resolve("root/etc/ssl/certs/java")).resolve("cacerts");
        assertThat(new ProcessBuilder("mkfifo", fifo.toString()).start().waitFor())
                .isZero();

        Trust trust = trust();

        assertThat(textOf(trust, "SSL_CERT_FILE")).isEqualTo(pem(authority));
        assertThat(trust.entries()).allMatch(entry -> entry.target().startsWith("/dev/trust/"));
    }

    @Test
    void aRootWithoutABundleKeepsItsSingleCertificates() throws Exception {
        write("root/etc/ssl/certs/one.pem", pem(usual));
        link("root/etc/ssl/certs/1234abcd.0", "one.pem");

        assertThat(textOf(trust(), "REQUESTS_CA_BUNDLE")).isEqualTo(pem(usual) + pem(authority));
    }

    @Test
    void aNamedBundleIsCopiedAlsoForTheVariablesThatWouldHideIt() throws Exception {
        write("work/own.pem", pem(usual));
        policy.env("REQUESTS_CA_BUNDLE", "own.pem").env("GIT_SSL_CAINFO", "/work/later.pem");

        Trust trust = trust();

        assertThat(textOf(trust, "REQUESTS_CA_BUNDLE")).isEqualTo(pem(usual) + pem(authority));
        assertThat(textOf(trust, "PIP_CERT")).isEqualTo(pem(usual) + pem(authority));
        assertThat(textOf(trust, "CURL_CA_BUNDLE")).isEqualTo(pem(authority));
        assertThat(trust.variables()).doesNotContainKey("GIT_SSL_CAINFO");
        assertThat(trust.entries()).noneMatch(entry -> entry.isAtOrBeneath("/work"));
    }

    @Test
    void eachReadOnlyJdkGetsAStoreThatOpensWithAndWithoutThePassword() throws Exception {
        write("root/usr/lib/jvm/old/lib/security/cacerts", store("JKS"));
        write("root/tools/new/lib/security/cacerts", store("PKCS12"));
        write("root/tools/new/bin/java", "");
        write("work/lib/security/cacerts", store("JKS"));
        policy.env("PATH", "/tools/new/bin");

        Trust trust = trust();

        for (String home : List.of("/usr/lib/jvm/old", "/tools/new")) {
            for (char[] password : Arrays.asList(null, "changeit".toCharArray())) {
                KeyStore read = KeyStore.getInstance(KeyStore.getDefaultType());
                byte[] bytes = textAt(trust, home + "/lib/security/cacerts").getBytes(ISO_8859_1);
                read.load(new ByteArrayInputStream(bytes), password);
                assertThat(Collections.list(read.aliases())).hasSize(2);
                assertThat(read.getCertificateAlias(usual)).isEqualTo("usual");
                assertThat(read.getCertificateAlias(authority)).startsWith("cage-");
            }
        }
        assertThat(trust.entries()).noneMatch(entry -> entry.isAtOrBeneath("/work"));
    }

    @Test
    void aStoreThatIsCutShortIsLeftAlone() throws Exception {
        byte[] whole = store("JKS").getBytes(ISO_8859_1);

        for (int length = 0; length < whole.length - 20; length += 3) {
            assertThat(TrustFormats.keyStoreWith(
                            TrustFormats.entriesOf(Arrays.copyOf(whole, length)), authority.getEncoded()))
                    .isNull();
        }
    }

    @Test
    void aFifoInThePlaceOfAFileThatWasCheckedFailsTheLaunch() throws Exception {
        Path fifo = host.resolve("swapped.pem");
        assertThat(new ProcessBuilder("mkfifo", fifo.toString()).start().waitFor())
                .isZero();

        assertThatThrownBy(() -> TrustFile.read(fifo, Duration.ofMillis(50))).hasMessageContaining("FIFO");
        FileChannel.open(fifo, StandardOpenOption.READ, StandardOpenOption.WRITE)
                .close(); // frees the thread
    }

    @Test
    void aFileIsReadOnceUntilItChanges() throws Exception {
        Path old =
                Path.of(System.getProperty("java.home"), "lib/security/cacerts").toRealPath();
        assertThat(TrustFile.read(old, Threads.PATIENCE)).isNotNull().isSameAs(TrustFile.read(old, Threads.PATIENCE));

        for (String certificate : List.of(pem(usual), pem(authority))) {
            write("root" + BUNDLE, certificate + " ".repeat(10_000 - certificate.length()));
            assertThat(textAt(trust(), BUNDLE)).isEqualTo(certificate + pem(authority));
        }
    }

    private Trust trust() throws IOException {
        return new Trust(authority, policy.build(), DefaultRoot.current(), mounts, Optional.empty(), "/work");
    }

    private MountEntry bind(String folder, String target, int flags) throws IOException {
        HostPath source = HostPath.of(Files.createDirectories(host.resolve(folder)));
        return MountEntry.bind(source, target, flags | Protocol.ENTRY_CALLERS);
    }

    private Path write(String name, String text) throws IOException {
        Files.createDirectories(host.resolve(name).getParent());
        return Files.writeString(host.resolve(name), text, ISO_8859_1);
    }

    private void link(String name, String target) throws IOException {
        Files.createDirectories(host.resolve(name).getParent());
        Files.createSymbolicLink(host.resolve(name), Path.of(target));
    }

    /** A later JDK's cacerts is PKCS #12 with nothing encrypted. */
    private static String store(String type) throws Exception {
        System.setProperty("keystore.pkcs12.certProtectionAlgorithm", "NONE");
        try {
            KeyStore store = KeyStore.getInstance(type);
            store.load(null, null);
            store.setCertificateEntry("usual", usual);
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            store.store(out, "changeit".toCharArray());
            return out.toString(ISO_8859_1);
        } finally {
            System.clearProperty("keystore.pkcs12.certProtectionAlgorithm");
        }
    }

    private static String pem(X509Certificate certificate) throws Exception {
        return TrustFormats.pem(certificate.getEncoded());
    }

    private static String textOf(Trust trust, String variable) {
        return textAt(trust, trust.variables().get(variable));
    }

    private static String textAt(Trust trust, String path) {
        MountEntry file = trust.entries().stream()
                .filter(entry -> entry.target().equals(path))
                .findFirst()
                .orElseThrow();
        return new String(file.content(), ISO_8859_1);
    }
}
