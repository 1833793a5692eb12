package cage.core.plan.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.MessageDigest;
import java.security.cert.Certificate;
import java.util.Base64;
import java.util.Collections;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Adds a certificate to a bundle in PEM, or to a JDK's {@code cacerts}. It copies nothing from them but certificates. */
final class TrustFormats {
    private static final int JKS_MAGIC = 0xfeedfeed;
    private static final int JKS_VERSION = 2;
    private static final int JKS_CERTIFICATE = 2;

    private TrustFormats() {}

    static String pem(byte[] certificate) {
        return "-----BEGIN CERTIFICATE-----\n"
                + Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(certificate)
                + "\n-----END CERTIFICATE-----\n";
    }

    static String certificatesIn(byte[] bundle) {
        String text = new String(bundle, ISO_8859_1);
        StringBuilder found = new StringBuilder(text.length());
        for (int start = 0; (start = text.indexOf("-----BEGIN ", start)) >= 0; start++) {
            String kind = text.startsWith("-----BEGIN TRUSTED ", start) ? "TRUSTED CERTIFICATE" : "CERTIFICATE";
            String first = "-----BEGIN " + kind + "-----";
            String last = "-----END " + kind + "-----";
            int end = text.startsWith(first, start) ? text.indexOf("-----", start + first.length()) : -1;
            if (text.startsWith(last, end)) {
                found.append(text.substring(start, end)).append(last).append('\n');
                start = end;
            }
        }
        return found.toString();
    }

    /** Returns a store's certificates by their aliases, or none if no JDK could use it. */
    static Map<String, byte[]> entriesOf(byte[] store) {
        try {
            ByteBuffer bytes = ByteBuffer.wrap(store);
            boolean isJks = bytes.getInt() == JKS_MAGIC && bytes.getInt() == JKS_VERSION;
            return isJks ? readJks(bytes) : readAny(store);
        } catch (IOException | GeneralSecurityException | RuntimeException e) {
            return Map.of(); // a root's files may hold anything
        }
    }

    /** Returns a store in JKS, which every JDK reads as its {@code cacerts}, or null if there is none to add to. */
    static byte @Nullable [] keyStoreWith(Map<String, byte[]> store, byte[] certificate) {
        if (store.isEmpty()) {
            return null;
        }
        try {
            Map<String, byte[]> entries = new LinkedHashMap<>(store);
            byte[] id = MessageDigest.getInstance("SHA-1").digest(certificate);
            entries.put("cage-" + HexFormat.of().formatHex(id, 0, 8), certificate);
            return writeJks(entries);
        } catch (IOException | GeneralSecurityException e) {
            return null; // an alias may be too long
        }
    }

    /** {@code KeyStore} would decode each certificate, which takes longer than the rest of a launch. */
    private static Map<String, byte[]> readJks(ByteBuffer bytes) throws IOException {
        Map<String, byte[]> entries = new LinkedHashMap<>();
        for (int left = bytes.getInt(); left > 0; left--) {
            if (bytes.getInt() != JKS_CERTIFICATE) {
                throw new IOException("it holds a key");
            }
            String alias = new String(take(bytes, bytes.getChar()), ISO_8859_1);
            bytes.getLong(); // its date
            take(bytes, bytes.getChar()); // "X.509"
            entries.put(alias, take(bytes, bytes.getInt()));
        }
        return entries;
    }

    private static byte[] take(ByteBuffer bytes, int count) throws IOException {
        if (count < 0 || count > bytes.remaining()) {
            throw new IOException("it is cut short");
        }
        byte[] taken = new byte[count];
        bytes.get(taken);
        return taken;
    }

    private static Map<String, byte[]> readAny(byte[] store) throws IOException, GeneralSecurityException {
        KeyStore keys = KeyStore.getInstance("PKCS12");
        keys.load(new ByteArrayInputStream(store), null);
        Map<String, byte[]> entries = new LinkedHashMap<>();
        for (String alias : Collections.list(keys.aliases())) {
            Certificate certificate = keys.getCertificate(alias);
            if (keys.isCertificateEntry(alias) && certificate != null) {
                entries.put(alias, certificate.getEncoded());
            }
        }
        return entries;
    }

    private static byte[] writeJks(Map<String, byte[]> entries) throws IOException, GeneralSecurityException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(
                entries.values().stream().mapToInt(entry -> entry.length + 128).sum());
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(JKS_MAGIC);
        out.writeInt(JKS_VERSION);
        out.writeInt(entries.size());
        for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
            out.writeInt(JKS_CERTIFICATE);
            out.writeUTF(entry.getKey());
            out.writeLong(0);
            out.writeUTF("X.509");
            out.writeInt(entry.getValue().length);
            out.write(entry.getValue());
        }
        // The format's checksum, with the password that every cacerts has.
        MessageDigest checksum = MessageDigest.getInstance("SHA-1");
        checksum.update("changeit".getBytes(UTF_16BE));
        checksum.update("Mighty Aphrodite".getBytes(ISO_8859_1));
        out.write(checksum.digest(bytes.toByteArray()));
        return bytes.toByteArray();
    }
}
