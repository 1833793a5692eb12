package cage.gateway.spi;

import java.io.IOException;
import java.net.InetAddress;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A connection has broken a rule or passed a limit. The message says which. */
public final class DeniedException extends IOException {
    private static final long serialVersionUID = 1;

    private final @Nullable InetAddress address;

    /** Creates one. */
    public DeniedException(String reason) {
        this(reason, null);
    }

    /** Creates one for a name that leads to an address which is closed to it. */
    public DeniedException(String reason, @Nullable InetAddress address) {
        super(reason);
        this.address = address;
    }

    /** Returns that address. */
    public Optional<InetAddress> address() {
        return Optional.ofNullable(address);
    }
}
