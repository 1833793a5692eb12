/** Policies from TOML profiles and from Configuration Admin. */
module cage.profile {
    requires transitive cage.api;
    requires org.tomlj;
    requires static org.jspecify;
    requires static org.osgi.service.component.annotations;
    requires static osgi.annotation;
    requires static osgi.core;

    exports cage.profile;

    provides cage.api.ProfileFormat with
            cage.profile.impl.TomlProfiles;
}
