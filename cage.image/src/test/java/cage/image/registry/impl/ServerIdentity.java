package cage.image.registry.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.util.Base64;
import java.util.Set;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A key and a self-signed certificate for the servers of these tests. */
record ServerIdentity(Path certificate, Path key, KeyStore store) {
    private static final String NAMES = "IP:127.0.0.1,DNS:localhost,DNS:registry.test,DNS:cdn.test,"
            + "DNS:registry-1.docker.io,DNS:auth.docker.io";
    private static final char[] PASSWORD = "test".toCharArray();

    static ServerIdentity make(Path folder) throws Exception {
        run(
                folder,
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
                        + " -keyout key.pem -out cert.pem -addext subjectAltName=" + NAMES);
        run(folder, "openssl pkcs12 -export -in cert.pem -inkey key.pem -name test -out store.p12 -passout pass:test");
        return new ServerIdentity(
                folder.resolve("cert.pem"),
                folder.resolve("key.pem"),
                KeyStore.getInstance(folder.resolve("store.p12").toFile(), PASSWORD));
    }

    /** Runs a command whose words have no spaces, with the folder as its home and nothing else from this one's. */
    static void run(Path folder, String command) throws Exception {
        ProcessBuilder builder = new ProcessBuilder(command.split(" "))
                .directory(folder.toFile())
                .redirectErrorStream(true);
        builder.environment().keySet().retainAll(Set.of("PATH"));
        builder.environment().put("HOME", folder.toString());
        builder.environment().put("XDG_RUNTIME_DIR", folder.toString());
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as("%s: %s", command, output).isZero();
    }

    /** Returns a context that both has this identity and trusts it. */
    SSLContext context() throws GeneralSecurityException {
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(store, PASSWORD);
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(store);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
        return context;
    }

    /** Returns a JSON web token, as docker-registry takes it. */
    String sign(String claims) throws GeneralSecurityException {
        Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
        String chain =
                Base64.getEncoder().encodeToString(store.getCertificate("test").getEncoded());
        String head = "{\"typ\":\"JWT\",\"alg\":\"ES256\",\"x5c\":[\"" + chain + "\"]}";
        String signed =
                base64.encodeToString(head.getBytes(UTF_8)) + "." + base64.encodeToString(claims.getBytes(UTF_8));
        Signature signature = Signature.getInstance("SHA256withECDSAinP1363Format");
        signature.initSign((PrivateKey) store.getKey("test", PASSWORD));
        signature.update(signed.getBytes(UTF_8));
        return signed + "." + base64.encodeToString(signature.sign());
    }
}
