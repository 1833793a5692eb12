package cage.gateway.spi;

import cage.api.Secret;
import java.io.IOException;
import java.util.List;
import org.osgi.annotation.versioning.ProviderType;

/** The module {@code cage.gateway.http} provides it, as a service and to {@code ServiceLoader}. */
@ProviderType
public interface VaultFactory {
    /** Makes placeholders and an authority for secrets that all have their values, and refuses a value that is unfit. */
    Vault create(List<Secret> secrets) throws IOException;

    /** Makes the vault again that {@link Vault#save} was called on. */
    Vault restore(List<Secret> secrets, byte[] saved) throws IOException;
}
