package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Diagnosis;
import cage.api.SandboxBackend;
import cage.api.SandboxDirectory;
import cage.api.SandboxLauncher;
import cage.api.SandboxProcess;
import cage.itest.osgi.ConsumerBundle;
import cage.itest.osgi.FrameworkBase;
import java.util.List;
import javax.inject.Inject;
import org.junit.Test;
import org.osgi.framework.wiring.BundleRevision;
import org.osgi.service.metatype.AttributeDefinition;
import org.osgi.service.metatype.MetaTypeService;
import org.osgi.service.metatype.ObjectClassDefinition;

/** What the backends register, and what they say of themselves. */
public class ServicesTest extends FrameworkBase {
    @Inject
    private MetaTypeService metatypes;

    @Test
    public void eachDirectoryListsTheSandboxesOfBothBackends() throws Exception {
        for (String backend : BACKENDS) {
            SandboxProcess process = sleeper(launcher(backend), TIED);

            for (String directory : BACKENDS) {
                assertThat(service(SandboxDirectory.class, directory)
                                .inspect(process.name())
                                .backend())
                        .contains(backend);
            }
        }
    }

    @Test
    public void theManifestsPromiseTheServicesToAResolver() {
        for (String backend : BACKENDS) {
            assertThat(backendBundle(backend).adapt(BundleRevision.class).getCapabilities("osgi.service"))
                    .extracting(capability -> capability.getAttributes().get("objectClass"))
                    .containsExactlyInAnyOrder(
                            List.of(SandboxBackend.class.getName()),
                            List.of(SandboxLauncher.class.getName()),
                            List.of(SandboxDirectory.class.getName()));
        }
    }

    @Test
    public void aBackendThatDoesNotWorkSaysWhyAndHasNoLauncher() throws Exception {
        StringBuffer log = captureLog();
        ConsumerBundle consumer = consumer("dynamic", "greedy");
        for (String backend : BACKENDS) {
            prefer(backend);
            backendBundle(backend).stop();
            System.setProperty("cage.native.dir", scratch.toString());
            try {
                backendBundle(backend).start();

                Diagnosis diagnosis = service(SandboxBackend.class, backend).diagnose();
                assertThat(diagnosis.usable()).isFalse();
                assertThat(diagnosis.toString()).contains("cage.native.dir", scratch.toString());
                assertThat(log).contains("WARN The backend " + backend + " does not work");
                assertThat(launcher(backend)).isNull();
                assertThat(service(SandboxDirectory.class, backend)).isNull();
                eventually(() -> assertThat(consumer.backend()).isEqualTo(otherThan(backend)));
            } finally {
                System.clearProperty("cage.native.dir");
                backendBundle(backend).stop();
            }

            backendBundle(backend).start();
            assertThat(echo(launcher(backend), "repaired")).isEqualTo("repaired");
        }
    }

    @Test
    public void metatypeDescribesTheChoiceOfBackendIsolationAndCeiling() {
        AttributeDefinition[] attributes = metatypes
                .getMetaTypeInformation(bundle("cage.core"))
                .getObjectClassDefinition("cage", null)
                .getAttributeDefinitions(ObjectClassDefinition.ALL);

        assertThat(attributes)
                .extracting(AttributeDefinition::getID)
                .containsExactly("backend", "cage.isolation", "cage.ceiling");
        assertThat(attributes[0].getDefaultValue()).containsExactly("helper");
        assertThat(attributes[0].getOptionValues()).containsExactlyElementsOf(BACKENDS);
        assertThat(attributes[0].validate("other")).isNotEmpty();
        assertThat(attributes[1].getOptionValues()).containsExactly("", "namespaces", "landlock", "auto");
        assertThat(attributes[1].validate("none")).isNotEmpty();
    }
}
