/** The cage command. */
module cage.cli {
    requires cage.shell;
    requires jdk.unsupported;
    requires static org.jspecify;

    uses cage.api.ProfileFormat;
    uses cage.api.RootCache;
}
