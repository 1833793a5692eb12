package cage.gateway.http.impl;

import cage.api.SandboxException;
import cage.api.Secret;
import cage.gateway.spi.Vault;
import cage.gateway.spi.VaultFactory;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.util.List;
import org.osgi.service.component.annotations.Component;

/** Makes vaults. It holds no state. */
@Component
public final class Vaults implements VaultFactory {
    /** Creates the service. */
    public Vaults() {}

    @Override
    public Vault create(List<Secret> secrets) throws IOException {
        try {
            return SandboxVault.create(secrets);
        } catch (GeneralSecurityException e) {
            throw new SandboxException("make the certificate authority for the secrets: " + e, e);
        }
    }

    @Override
    public Vault restore(List<Secret> secrets, byte[] saved) throws IOException {
        try {
            return SandboxVault.restore(secrets, saved);
        } catch (GeneralSecurityException e) {
            throw new SandboxException("restore the certificate authority for the secrets: " + e, e);
        }
    }
}
