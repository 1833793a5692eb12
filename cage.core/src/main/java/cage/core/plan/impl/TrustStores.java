package cage.core.plan.impl;

import java.util.List;

/** Tells whether a given root says for itself which certificate authorities to trust. */
final class TrustStores {
    /** Where TLS libraries look, on Debian, Alpine, Fedora and openSUSE. */
    private static final List<String> PLACES = List.of(
            "/etc/ssl/certs",
            "/etc/ssl/cert.pem",
            "/etc/pki/tls/certs",
            "/etc/pki/tls/cert.pem",
            "/etc/ssl/ca-bundle.pem");

    private TrustStores() {}

    /** An empty folder is none: OpenSSL's package makes it, and leaves it to another to bring the certificates. */
    static boolean hasOne(MountEntry root) {
        TrustView view = new TrustView(List.of(root));
        for (String place : PLACES) {
            if (view.hasContent(place)) {
                return true;
            }
        }
        return false;
    }
}
