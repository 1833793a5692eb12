package cage.gateway.http.impl;

import cage.api.Secret;
import cage.gateway.spi.Stage;
import cage.gateway.spi.Vault;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Semaphore;

/** One sandbox's secrets. Any thread may use it. */
final class SandboxVault implements Vault {
    /** Each holds two sessions of TLS, and may hold the heads of two messages: 256 KiB at most, and so 32 MiB for all. */
    static final int MOST_CONNECTIONS = 128;

    private final List<Credential> credentials;
    private final Authority authority;
    private final Engines engines;
    private final Needles needles;
    private final Semaphore places = new Semaphore(MOST_CONNECTIONS);

    private SandboxVault(List<Credential> credentials, Authority authority) {
        this.credentials = credentials;
        this.authority = authority;
        engines = new Engines(authority);
        needles = new Needles(credentials.stream().map(Credential::value).toList());
    }

    static SandboxVault create(List<Secret> secrets) throws IOException, GeneralSecurityException {
        SecureRandom random = new SecureRandom();
        Map<String, String> placeholders = new LinkedHashMap<>();
        List<Credential> credentials = new ArrayList<>();
        Set<String> hosts = new TreeSet<>();
        for (Secret secret : secrets) {
            byte[] id = new byte[16];
            random.nextBytes(id);
            // It needs no quoting in a URL, a shell or a file of settings.
            placeholders.putIfAbsent(secret.variable(), "cage_" + HexFormat.of().formatHex(id));
            credentials.add(Credential.of(secret, placeholders));
            hosts.add(secret.host());
        }
        return new SandboxVault(credentials, Authority.create(hosts));
    }

    static SandboxVault restore(List<Secret> secrets, byte[] saved) throws IOException, GeneralSecurityException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(saved));
        Map<String, String> placeholders = new LinkedHashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            placeholders.put(in.readUTF(), in.readUTF());
        }
        List<Credential> credentials = new ArrayList<>();
        for (Secret secret : secrets) {
            credentials.add(Credential.of(secret, placeholders));
        }
        return new SandboxVault(credentials, Authority.read(in));
    }

    @Override
    public byte[] save() {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(bytes)) {
            Map<String, String> placeholders = placeholders();
            out.writeInt(placeholders.size());
            for (Map.Entry<String, String> placeholder : placeholders.entrySet()) {
                out.writeUTF(placeholder.getKey());
                out.writeUTF(placeholder.getValue());
            }
            authority.write(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    @Override
    public Map<String, String> placeholders() {
        Map<String, String> placeholders = new LinkedHashMap<>();
        for (Credential credential : credentials) {
            placeholders.put(credential.secret().variable(), credential.placeholder());
        }
        return Collections.unmodifiableMap(placeholders);
    }

    @Override
    public X509Certificate authority() {
        return authority.certificate();
    }

    @Override
    public Stage open(String host, int port) throws IOException {
        List<Credential> own =
                credentials.stream().filter(one -> one.isFor(host, port)).toList();
        if (own.isEmpty()) {
            throw new IllegalArgumentException("no secret is for " + host + ":" + port);
        }
        try {
            return new SecretStage(
                    engines.towardsSandbox(host), engines.towardsServer(host, port), own, needles, places);
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot set up TLS: " + e.getMessage(), e);
        }
    }
}
