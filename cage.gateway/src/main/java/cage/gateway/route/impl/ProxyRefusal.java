package cage.gateway.route.impl;

import java.io.IOException;

/** A proxy has answered, and will not open the tunnel. */
final class ProxyRefusal extends IOException {
    private static final long serialVersionUID = 1;

    /** What may be tried next. */
    enum Remedy {
        NONE,
        PASSWORD,
        /** It may forward a plain request all the same. */
        NO_TUNNEL
    }

    private final Remedy remedy;
    private final String realm;

    ProxyRefusal(String reason, Remedy remedy) {
        this(reason, remedy, "");
    }

    ProxyRefusal(String reason, Remedy remedy, String realm) {
        super(reason);
        this.remedy = remedy;
        this.realm = realm;
    }

    Remedy remedy() {
        return remedy;
    }

    /** What the proxy calls the place that the password is for. */
    String realm() {
        return realm;
    }
}
