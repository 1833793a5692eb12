/** The commands of cage, for a terminal and for Gogo. */
module cage.shell {
    requires transitive cage.api;
    requires transitive info.picocli;
    requires com.google.gson;
    requires static org.jspecify;
    requires static osgi.annotation;

    exports cage.shell;
    exports cage.shell.dto;
}
