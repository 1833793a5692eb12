package cage.core.spi;

import cage.api.Network;
import cage.api.SandboxException;
import org.osgi.annotation.versioning.ProviderType;

/** Serves filtered networks. The module {@code cage.gateway} provides it, as a service and to {@code ServiceLoader}. */
@ProviderType
public interface Gateway {
    /** Makes what one sandbox must know before it is set up. It holds nothing that needs closing until it is opened. */
    Uplink prepare(Network network, AddressRange range) throws SandboxException;
}
