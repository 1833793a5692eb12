package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import cage.api.Text;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketException;
import java.net.SocketTimeoutException;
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
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** TLS for one registry, with the JVM's authorities and those in the registry's {@code certs.d} folders. */
final class RegistryTrust {
    private final ClientHost host;
    private final String registry;
    private @Nullable SSLSocketFactory factory;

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

    SSLSocket secure(DeadlineSocket wire, Origin origin) throws IOException {
        SSLSocket socket = (SSLSocket) factory().createSocket(wire, origin.bareHost(), origin.port(), true);
        SSLParameters parameters = socket.getSSLParameters();
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        socket.setSSLParameters(parameters);
        try {
            wire.extend();
            socket.startHandshake();
            return socket;
        } catch (IOException e) {
            throw explained(origin, e);
        }
    }

    private IOException explained(Origin origin, IOException failure) {
        Throwable root = failure;
        boolean certificate = false;
        while (root.getCause() != null) {
            root = root.getCause();
            certificate |= root instanceof CertificateException;
        }
        String reason = Text.quoted(String.valueOf(root.getMessage()));
        if (certificate) {
            return new IOException(
                    "the certificate of " + origin + " is not trusted: " + reason
                            + "; if its authority is private, save" + " that as "
                            + Text.printable(folders().get(0).resolve("ca.crt").toString()),
                    failure);
        }
        String message = "no TLS with " + origin + ": " + reason;
        if (root instanceof EOFException || root instanceof SocketException || root instanceof SocketTimeoutException) {
            return new TransientFailure(message, failure);
        }
        return failure instanceof SSLHandshakeException
                ? new IOException(message, failure)
                : new NoTls(message + "; plain HTTP is for loopback only, so give the registry a certificate", failure);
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

    /** Made on first use, since a plain registry should not pay for loading TLS. */
    private synchronized SSLSocketFactory factory() throws IOException {
        if (factory == null) {
            List<Certificate> added = added();
            try {
                factory = (added.isEmpty() ? SSLContext.getDefault() : trusting(added)).getSocketFactory();
            } catch (GeneralSecurityException e) {
                throw new IOException("the JVM cannot set up TLS; check its javax.net.ssl properties: " + e, e);
            }
        }
        return factory;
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
