package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.api.Text;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** TLS for one registry, with the JVM's authorities and those in the registry's {@code certs.d} folders. */
final class RegistryTrust {
    private final ClientHost host;
    private final String registry;

    RegistryTrust(ClientHost host, String registry) {
        this.host = host;
        this.registry = registry;
    }

    /** The server speaks something else. */
    static final class NoTls extends IOException {
        NoTls(String message, Throwable cause) {
            super(message, cause);
        }
    }

    /** Returns what to throw for a failure of TLS, which knows nothing of a request and so may be quoted. */
    IOException explained(Origin origin, SSLException failure) {
        String reason = String.valueOf(Objects.requireNonNull(LinkFailures.find(Throwable.class, failure))
                .getMessage());
        if (LinkFailures.find(CertificateException.class, failure) != null) {
            return new IOException(
                    "the certificate of " + origin + " is not trusted: " + Text.quoted(reason)
                            + "; if its authority is private, save that as "
                            + Text.printable(folders().get(0).resolve("ca.crt").toString()),
                    failure);
        }
        String message = "no TLS with " + origin + ": " + Text.quoted(reason);
        // The JDK has one type for all of these.
        if (reason.startsWith("Unrecognized")) {
            return new NoTls(
                    message + "; plain HTTP is for loopback only, so give the registry a certificate", failure);
        }
        boolean cut = reason.startsWith("Remote host") || failure.getCause() instanceof IOException;
        return failure instanceof SSLHandshakeException && !cut
                ? new IOException(message, failure)
                : new TransientFailure(message, null);
    }

    private List<Path> folders() {
        List<Path> folders = new ArrayList<>();
        try {
            folders.add(host.home().resolve(".config/containers/certs.d/" + registry));
            folders.add(host.configHome().resolve("docker/certs.d/" + registry));
        } catch (InvalidPathException e) {
            // The JVM's locale cannot spell the user's folders, which leaves the machine's.
        }
        folders.add(host.root().resolve("etc/containers/certs.d/" + registry));
        folders.add(host.root().resolve("etc/docker/certs.d/" + registry));
        return folders;
    }

    SSLContext context() throws IOException {
        List<Certificate> added = added();
        try {
            return added.isEmpty() ? SSLContext.getDefault() : trusting(added);
        } catch (GeneralSecurityException e) {
            throw new IOException("the JVM cannot set up TLS; check its javax.net.ssl properties: " + e, e);
        }
    }

    private List<Certificate> added() throws IOException {
        List<Certificate> added = new ArrayList<>();
        for (Path folder : folders()) {
            // An ordinary user cannot enter the /etc/docker of some hosts.
            if (Files.isDirectory(folder) && Files.isReadable(folder)) {
                try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "*.crt")) {
                    for (Path file : files) {
                        added.addAll(read(file));
                    }
                }
            }
        }
        return added;
    }

    private static List<Certificate> read(Path file) throws IOException {
        try {
            // The JDK finds no PEM header behind a byte order mark.
            String text = Files.readString(file, ISO_8859_1).replace("\u00ef\u00bb\u00bf", "");
            InputStream in = new ByteArrayInputStream(text.getBytes(ISO_8859_1));
            return List.copyOf(CertificateFactory.getInstance("X.509").generateCertificates(in));
        } catch (CertificateException | IOException e) {
            throw new IOException(
                    "cannot read certificates from " + Text.printable(file.toString())
                            + "; make it a readable PEM file, or remove it",
                    e);
        }
    }

    private static SSLContext trusting(List<Certificate> added) throws GeneralSecurityException, IOException {
        TrustManagerFactory managers = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        managers.init((KeyStore) null);
        List<Certificate> all = new ArrayList<>(added);
        all.addAll(List.of(((X509TrustManager) managers.getTrustManagers()[0]).getAcceptedIssuers()));
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        for (Certificate certificate : all) {
            store.setCertificateEntry(Integer.toString(store.size()), certificate);
        }
        managers.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, managers.getTrustManagers(), null);
        return context;
    }
}
