package cage.itest.network;

import cage.itest.harness.Run;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * The keys that {@code cage.itest/stage} made. Both servers are {@code example.org}, {@code *.example.org},
 * {@code *.cdn.example.org}, {@code *.example.test} and {@code localhost}.
 */
public final class StagedKeys {
    private StagedKeys() {}

    /** The certificate of the authority, as PEM. In the run it is also in the system's and the JDK's trust stores. */
    public static Path authority() {
        return file("authority.pem");
    }

    /** A server whose certificate is the authority's. */
    public static SSLContext server() throws IOException, GeneralSecurityException {
        return context("server");
    }

    /** A server that nobody trusts. */
    public static SSLContext stranger() throws IOException, GeneralSecurityException {
        return context("stranger");
    }

    private static SSLContext context(String name) throws IOException, GeneralSecurityException {
        String pem = Files.readString(file(name + ".key")).replaceAll("-----.*-----", "");
        var key = new PKCS8EncodedKeySpec(Base64.getMimeDecoder().decode(pem));
        // PKCS #12 would spend a tenth of a second on the password.
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        try (InputStream in = Files.newInputStream(file(name + ".pem"))) {
            Certificate[] chain = {CertificateFactory.getInstance("X.509").generateCertificate(in)};
            store.setKeyEntry(name, KeyFactory.getInstance("EC").generatePrivate(key), new char[0], chain);
        }
        KeyManagerFactory keys = KeyManagerFactory.getInstance("SunX509");
        keys.init(store, new char[0]);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), null, null);
        return context;
    }

    private static Path file(String name) {
        return Run.stage().resolve("tls").resolve(name);
    }
}
