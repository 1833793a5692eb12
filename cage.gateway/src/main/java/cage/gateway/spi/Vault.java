package cage.gateway.spi;

import java.io.IOException;
import java.security.cert.X509Certificate;
import java.util.Map;
import org.osgi.annotation.versioning.ProviderType;

/** One sandbox's secrets, and the authority under which its TLS to their hosts is opened. */
@ProviderType
public interface Vault {
    /** Returns what each variable is to hold. */
    Map<String, String> placeholders();

    /** Returns the authority, which can vouch only for the secrets' hosts. */
    X509Certificate authority();

    /** Returns the stage for a connection to the host and port of a secret. */
    Stage open(String host, int port) throws IOException;

    /** Returns what another JVM of the same build needs, beside the secrets, to go on with the same sandbox. */
    byte[] save();
}
