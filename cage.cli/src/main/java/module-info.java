/** The cage command. */
module cage.cli {
    requires cage.shell;
    requires jdk.unsupported;
    requires org.apache.felix.framework;
    requires static org.jspecify;
    requires static org.osgi.service.component.annotations;
    requires static org.apache.felix.gogo.runtime;
    requires static org.apache.felix.gogo.jline;
    requires static org.jline;

    uses cage.api.ImageStore;
    uses cage.api.ProfileFormat;
    uses cage.api.RootCache;
    uses org.osgi.framework.launch.FrameworkFactory;
}
