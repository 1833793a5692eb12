package cage.gateway.spi;

import java.io.IOException;

/** A connection has broken a rule or passed a limit. The message says which. */
public final class DeniedException extends IOException {
    private static final long serialVersionUID = 1;

    /** Creates one. */
    public DeniedException(String reason) {
        super(reason);
    }
}
