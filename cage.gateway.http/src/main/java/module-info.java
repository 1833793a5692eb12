/** Secrets, added to a sandbox's HTTPS requests. */
module cage.gateway.http {
    requires cage.gateway;
    requires org.bouncycastle.provider;
    requires static org.jspecify;
    requires static org.osgi.service.component.annotations;

    provides cage.gateway.spi.VaultFactory with
            cage.gateway.http.impl.Vaults;
}
