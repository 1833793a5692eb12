/** An application that knows cage's API alone. */
module app {
    requires cage.api;

    provides cage.api.SandboxListener with
            app.Main.Throwing,
            app.Main.Stuck,
            app.Main.Journal;
}
