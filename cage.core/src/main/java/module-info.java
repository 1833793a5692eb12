/** All that the backends share. */
@SuppressWarnings("module") // the backends are compiled later
module cage.core {
    requires transitive cage.api;
    requires org.slf4j;
    requires static org.jspecify;
    requires static osgi.annotation;
    requires static osgi.core;
    requires static org.osgi.service.cm;
    requires static org.osgi.service.component.annotations;
    requires static org.osgi.service.metatype.annotations;

    exports cage.core.bootstrap to
            cage.backend.helper,
            cage.backend.jnr;
    exports cage.core.host to
            cage.backend.helper,
            cage.backend.jnr,
            cage.gateway;
    exports cage.core.spi to
            cage.backend.helper,
            cage.backend.jnr,
            cage.gateway;

    uses cage.api.ImageStore;
    uses cage.api.ProfileFormat;
    uses cage.api.RootCache;
    uses cage.api.SandboxListener;
    uses cage.core.spi.Gateway;

    provides cage.api.ChangeStore with
            cage.core.cow.impl.KeptChanges;
}
