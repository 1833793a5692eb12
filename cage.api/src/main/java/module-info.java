/** The stable service API of cage. */
module cage.api {
    requires static org.jspecify;
    requires static osgi.annotation;

    exports cage.api;

    uses cage.api.ChangeStore;
    uses cage.api.SandboxLauncher;
}
