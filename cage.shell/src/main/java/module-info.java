/** The commands of cage, for a terminal and for Gogo. */
@SuppressWarnings("module") // cage.cli is compiled later
module cage.shell {
    requires transitive cage.api;
    requires transitive info.picocli;
    requires com.google.gson;
    requires io.github.javadiffutils;
    requires static org.jspecify;
    requires static osgi.annotation;
    requires static osgi.core;
    requires static org.osgi.service.cm;
    requires static org.osgi.service.component.annotations;
    requires static org.apache.felix.gogo.runtime;

    exports cage.shell to
            cage.cli;
    exports cage.shell.verbs to
            cage.cli;
    exports cage.shell.dto;
}
