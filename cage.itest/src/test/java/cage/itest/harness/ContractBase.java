package cage.itest.harness;

import cage.api.SandboxLauncher;
import javax.inject.Inject;
import org.ops4j.pax.exam.Configuration;
import org.ops4j.pax.exam.Option;

/** A test of the contract suite, which runs once for each backend and user. Its framework holds that backend alone. */
public abstract class ContractBase extends ContainerBase {
    /** The name of the backend under test. */
    protected final String backend = Run.backend();

    @Inject
    protected SandboxLauncher launcher;

    @Configuration
    public static Option[] container() {
        return Container.contract();
    }
}
