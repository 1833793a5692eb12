package cage.itest.harness;

import javax.inject.Inject;
import org.ops4j.pax.exam.Configuration;
import org.ops4j.pax.exam.Option;
import org.osgi.framework.BundleContext;

/**
 * A test of the platform suite, which runs once, with both backends, Configuration Admin, Metatype and Gogo. All its
 * tests share the framework, so each puts back what it changed.
 */
public abstract class PlatformBase extends ContainerBase {
    @Inject
    protected BundleContext context;

    @Configuration
    public static Option[] container() {
        return Container.platform();
    }
}
