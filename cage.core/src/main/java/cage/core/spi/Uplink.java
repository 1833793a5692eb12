package cage.core.spi;

import cage.api.Connection;
import cage.api.SandboxException;
import java.security.cert.X509Certificate;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.osgi.annotation.versioning.ProviderType;

/** One sandbox's way out through a {@link Gateway}. After {@link #open}, it is closed or handed over. */
@ProviderType
public interface Uplink {
    /** Returns what the secrets' variables are to hold. */
    Map<String, String> placeholders();

    /** Returns the authority that the sandbox must trust, if it has secrets. */
    Optional<X509Certificate> authority();

    /**
     * Starts to serve a sandbox that is set up, and returns once its command can start. An interrupt does not end it.
     *
     * @param tied whether the sandbox ends with this JVM
     * @param listener called on the gateway's thread, which it must not block
     */
    void open(String sandbox, Hatch hatch, boolean tied, Consumer<Connection> listener) throws SandboxException;

    /**
     * Ends it, for a sandbox that has no program left. It does not block, and the result never fails.
     *
     * @param gently whether what the programs have sent gets a few seconds to reach its servers
     * @return completes once the published ports are free and every connection is reported
     */
    CompletableFuture<Void> close(boolean gently);

    /** Leaves a sandbox that runs on without its caller to a process that lasts as long, and waits until that serves. */
    void handOver();
}
