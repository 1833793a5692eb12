/** The commands of cage, for a terminal and for Gogo. */
module cage.shell {
    requires transitive cage.api;
    requires transitive info.picocli;
    requires com.google.gson;
    requires static org.jspecify;
    requires static osgi.annotation;
    requires static osgi.core;
    requires static org.osgi.service.cm;
    requires static org.osgi.service.component.annotations;
    requires static org.apache.felix.gogo.runtime;

    exports cage.shell;
    exports cage.shell.dto;
}
