package cage.core.system.impl;

import java.io.ByteArrayInputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.regex.Pattern;

/** Finds the files that lie in a chosen folder, but tell of this host or its users. */
final class Traces {
    private static final Pattern CERTIFICATES = Pattern.compile(Choice.atOrBeneath(Choice.CERTIFICATES));
    private static final Pattern BUNDLE = Pattern.compile("ca-(certificates|bundle).*|cacerts");

    /** A font cache starts with a magic number, a version, its size, and the offset of its folder's path. */
    private static final int FOLDER_OFFSET_AT = 16;

    private Traces() {}

    static boolean tellsOfHost(Path path, byte[] content) {
        if (path.startsWith("var/cache/fontconfig")) {
            return !isOfSystemFonts(content);
        }
        return CERTIFICATES.matcher(path.toString()).matches()
                && !BUNDLE.matcher(path.getFileName().toString()).matches()
                && !hasOnlyAuthorities(content);
    }

    /** Root's own fonts are cached in the same folder. */
    private static boolean isOfSystemFonts(byte[] cache) {
        if (cache.length < FOLDER_OFFSET_AT + Integer.BYTES) {
            return false;
        }
        int offset = ByteBuffer.wrap(cache).order(ByteOrder.nativeOrder()).getInt(FOLDER_OFFSET_AT);
        return new String(cache, StandardCharsets.ISO_8859_1).startsWith("/usr/", offset);
    }

    /** A server's self-signed certificate may claim to be an authority's, but then has the server's names as well. */
    private static boolean hasOnlyAuthorities(byte[] content) {
        try {
            var certificates =
                    CertificateFactory.getInstance("X.509").generateCertificates(new ByteArrayInputStream(content));
            for (Certificate certificate : certificates) {
                if (!(certificate instanceof X509Certificate x509)
                        || x509.getBasicConstraints() < 0
                        || x509.getSubjectAlternativeNames() != null) {
                    return false;
                }
            }
            return !certificates.isEmpty();
        } catch (CertificateException e) {
            return false;
        }
    }
}
