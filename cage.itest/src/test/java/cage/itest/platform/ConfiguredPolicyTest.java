package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.itest.harness.PlatformBase;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collection;
import java.util.Hashtable;
import java.util.List;
import java.util.Map;
import javax.inject.Inject;
import org.junit.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;

/** Policies that Configuration Admin's factory configurations register as services. */
public class ConfiguredPolicyTest extends PlatformBase {
    @Inject
    private ConfigurationAdmin configurations;

    @Test
    public void aConfiguredPolicyRunsOnEachBackendAndShowsNoSecret() throws Exception {
        Files.writeString(scratch.resolve("text"), "mounted\n");
        configure("grader", Map.of("ro", new String[] {scratch + ":/in"}, "processes", 16, "env.TOKEN", "s3cret"));
        eventually(() -> assertThat(policies("grader")).hasSize(1));

        assertThat(context.getServiceReferences(SandboxLauncher.class, null))
                .hasSize(2)
                .map(launcher -> context.getService(launcher)
                        .run(policies("grader").get(0), Command.of("sh", "-c", "cat /in/text; echo $TOKEN"))
                        .stdoutText())
                .containsOnly("mounted\ns3cret\n");
        assertThat(references("grader").iterator().next().getPropertyKeys())
                .containsExactlyInAnyOrder(
                        "cage.policy", "objectClass", "service.id", "service.bundleid", "service.scope");
    }

    @Test
    public void theServiceFollowsItsConfigurationAndNoOther() throws Exception {
        Configuration other = configurations.createFactoryConfiguration("cage.policy", "?");
        closing(other::delete);
        other.update(new Hashtable<>(Map.of("name", "other", "hostname", "other")));
        Configuration job = configurations.getFactoryConfiguration("cage.policy", "job", "?");

        job.update(new Hashtable<>(Map.of("hostname", "first")));
        awaitHostnames("job", "first");
        job.update(new Hashtable<>(Map.of("hostname", "second", "timout", "1s")));
        awaitHostnames("job");
        job.update(new Hashtable<>(Map.of("hostname", "third", "timeout", "1s")));
        awaitHostnames("job", "third");
        job.delete();
        awaitHostnames("job");

        awaitHostnames("other", "other");
    }

    @Test
    public void thePolicyGoesAndComesWithTheBundle() throws Exception {
        configure("kept", Map.of("hostname", "kept"));
        awaitHostnames("kept", "kept");
        Bundle profiles = references("kept").iterator().next().getBundle();
        closing(profiles::start);

        profiles.stop();
        awaitHostnames("kept");
        profiles.start();
        awaitHostnames("kept", "kept");
    }

    private void configure(String name, Map<String, Object> properties) throws IOException {
        Configuration configuration = configurations.getFactoryConfiguration("cage.policy", name, "?");
        closing(configuration::delete);
        configuration.update(new Hashtable<>(properties));
    }

    private void awaitHostnames(String name, String... hostnames) throws InterruptedException {
        eventually(() -> assertThat(policies(name)).map(SandboxPolicy::hostname).containsExactly(hostnames));
    }

    private List<SandboxPolicy> policies(String name) throws InvalidSyntaxException {
        return references(name).stream().map(context::getService).toList();
    }

    private Collection<ServiceReference<SandboxPolicy>> references(String name) throws InvalidSyntaxException {
        return context.getServiceReferences(SandboxPolicy.class, "(cage.policy=" + name + ")");
    }
}
