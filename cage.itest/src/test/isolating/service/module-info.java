/** An application that runs one of its own classes in a sandbox. */
module service {
    requires cage.api;
    requires java.logging;
    requires library;
}
