/** An application that knows nothing of the backends. */
module app {
    requires cage.api;
    requires cage.metrics;
    requires cage.profile;

    provides cage.api.SandboxListener with
            app.Main.Throwing,
            app.Main.Stuck,
            app.Main.Journal;
}
