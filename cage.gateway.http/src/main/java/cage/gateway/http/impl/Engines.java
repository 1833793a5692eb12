package cage.gateway.http.impl;

import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/** Makes the TLS engines of one sandbox. Nothing is set up before a connection needs it, and no session is shared. */
final class Engines {
    private static final int MOST_SESSIONS = 64;

    private final Authority authority;
    private final Map<String, SSLContext> asHosts = new HashMap<>();
    private @Nullable SSLContext asClient;

    Engines(Authority authority) {
        this.authority = authority;
    }

    synchronized SSLEngine towardsSandbox(String host) throws IOException, GeneralSecurityException {
        SSLContext context = asHosts.get(host);
        if (context == null) {
            context = SSLContext.getInstance("TLS");
            context.init(new KeyManager[] {new OneKey(authority.issue(host))}, new TrustManager[0], null);
            context.getServerSessionContext().setSessionCacheSize(MOST_SESSIONS);
            asHosts.put(host, context);
        }
        SSLEngine engine = context.createSSLEngine();
        engine.setUseClientMode(false);
        engine.setSSLParameters(parametersOf(engine));
        return engine;
    }

    synchronized SSLEngine towardsServer(String host, int port) throws GeneralSecurityException {
        if (asClient == null) {
            // It has the JVM's trust. The default context would also lend the JVM's client certificate to the sandbox.
            asClient = SSLContext.getInstance("TLS");
            asClient.init(new KeyManager[0], null, null);
            asClient.getClientSessionContext().setSessionCacheSize(MOST_SESSIONS);
        }
        SSLEngine engine = asClient.createSSLEngine(host, port);
        engine.setUseClientMode(true);
        SSLParameters parameters = parametersOf(engine);
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        try {
            parameters.setServerNames(List.of(new SNIHostName(host)));
        } catch (IllegalArgumentException e) {
            throw new GeneralSecurityException("no certificate can name " + host, e);
        }
        engine.setSSLParameters(parameters);
        return engine;
    }

    private static SSLParameters parametersOf(SSLEngine engine) {
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setApplicationProtocols(
                engine.getUseClientMode() ? new String[] {"http/1.1"} : new String[] {"http/1.1", "http/1.0"});
        return parameters;
    }

    /** A key store would encrypt the key, which takes longer than a handshake. */
    private static final class OneKey extends X509ExtendedKeyManager {
        private static final String ALIAS = "host";

        private final KeyStore.PrivateKeyEntry entry;

        OneKey(KeyStore.PrivateKeyEntry entry) {
            this.entry = entry;
        }

        @Override
        public @Nullable String chooseEngineServerAlias(String type, Principal[] issuers, SSLEngine engine) {
            return type.equals(entry.getPrivateKey().getAlgorithm()) ? ALIAS : null;
        }

        @Override
        public X509Certificate[] getCertificateChain(String alias) {
            return Arrays.stream(entry.getCertificateChain()).toArray(X509Certificate[]::new);
        }

        @Override
        public PrivateKey getPrivateKey(String alias) {
            return entry.getPrivateKey();
        }

        @Override
        public String[] getServerAliases(String type, Principal[] issuers) {
            return new String[] {ALIAS};
        }

        @Override
        public @Nullable String chooseServerAlias(String type, Principal[] issuers, Socket socket) {
            return null;
        }

        @Override
        public String[] getClientAliases(String type, Principal[] issuers) {
            return new String[0];
        }

        @Override
        public @Nullable String chooseClientAlias(String[] types, Principal[] issuers, Socket socket) {
            return null;
        }
    }
}
