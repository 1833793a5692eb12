/** The stable service API of cage. */
@SuppressWarnings("module") // the friends are compiled later
module cage.api {
    requires static org.jspecify;
    requires static osgi.annotation;

    exports cage.api;
    exports cage.api.folders to
            cage.archive,
            cage.core,
            cage.image;
    exports cage.api.proxies to
            cage.gateway,
            cage.image;

    uses cage.api.ChangeStore;
    uses cage.api.ImageStore;
    uses cage.api.SandboxLauncher;
}
