package cage.shell.gogo;

import org.jspecify.annotations.Nullable;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;

/** Offers the commands to Gogo. It names no type of Gogo's, so that it stays quiet in a framework that has none. */
@Component(
        name = "cage.shell",
        immediate = true,
        service = {})
public final class GogoComponent {
    private final @Nullable GogoRegistration registration;

    /** Registers the commands. */
    @Activate
    public GogoComponent(BundleContext context, @Reference FrameworkServices services) {
        registration = hasGogo() ? new GogoRegistration(context, services) : null;
    }

    @Deactivate
    void deactivate() throws InterruptedException {
        if (registration != null) {
            registration.withdraw();
        }
    }

    private static boolean hasGogo() {
        try {
            Class.forName("org.apache.felix.service.command.Function");
            return true;
        } catch (ClassNotFoundException e) {
            return false;
        }
    }
}
