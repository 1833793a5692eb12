package cage.itest.platform;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import cage.itest.osgi.FrameworkBase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Hashtable;
import java.util.List;
import java.util.Map;
import org.junit.After;
import org.junit.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleException;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;

/** Where a framework finds its ceilings. No check waits, since a change must bind the very next launch. */
public class ConfiguredCeilingTest extends FrameworkBase {
    private static final String ADMIN = "org.apache.felix.configadmin";
    private static final String ELSEWHERE = "file:/another-bundle.jar";
    private static final SandboxPolicy AN_HOUR =
            SandboxPolicy.builder().timeout(Duration.ofHours(1)).build();

    @After
    public void removeTheCeilings() throws Exception {
        startAdmin();
        bundle("cage.profile").start();
        for (String pid : List.of("cage", Ceiling.PROPERTY)) {
            configurations.getConfiguration(pid, "?").delete();
        }
    }

    @Test
    public void eachUpdateBindsBothBackendsWhereverTheConfigurationIsBound() throws Exception {
        assertAllowed();
        for (int i = 0; i < 3; i++) {
            configure(Ceiling.PROPERTY, "timeout", "1m");
            assertRefused("configuration cage.ceiling", "timeout");
            configure(Ceiling.PROPERTY, "timeout", "2h");
            assertAllowed();
        }

        configure(Ceiling.PROPERTY, "timout", "2h");
        assertRefused("configuration cage.ceiling", "unknown key \"timout\"");
        configurations.getConfiguration(Ceiling.PROPERTY, "?").delete();
        assertAllowed();
    }

    @Test
    public void theConfigurationOfTheBackendsNamesAFileThatBindsBesideTheOthers() throws Exception {
        Path file = scratch.resolve("ceiling.toml");
        configure(Ceiling.PROPERTY, "timeout", "2h");
        configure("cage", Ceiling.PROPERTY, file + " ");
        assertRefused(file + ": no such file", "the key cage.ceiling of the configuration cage");

        Files.writeString(file, "timeout = \"1m\"");
        assertRefused(file.toString(), "line 1");
        List<Ceiling> both = launcher("jnr").ceilings();
        assertThat(both).extracting(Ceiling::source).containsExactly(file.toString(), "configuration cage.ceiling");

        configure("cage", Ceiling.PROPERTY, file.toString());
        assertThat(launcher("jnr").ceilings()).isEqualTo(both);
        configure("cage", Ceiling.PROPERTY, "");
        assertAllowed();
    }

    @Test
    public void aByteOrderMarkAsKarafReadsItHidesNoKey() throws Exception {
        String mark = new String("\uFEFF".getBytes(UTF_8), ISO_8859_1);
        configurations
                .getConfiguration(Ceiling.PROPERTY, "?")
                .update(new Hashtable<>(Map.of(mark + "#", "a comment", "timeout", "2h")));
        assertAllowed();

        configure("cage", mark + Ceiling.PROPERTY, scratch + "/missing.toml");

        assertRefused("missing.toml: no such file");
    }

    @Test
    public void aFactoryConfigurationBindsToo() throws Exception {
        Configuration site = configurations.getFactoryConfiguration(Ceiling.PROPERTY, "site", "?");
        closing(site::delete);

        site.update(new Hashtable<>(Map.of("timeout", "1m")));

        assertRefused("configuration cage.ceiling~site", "timeout");
    }

    @Test
    public void aCeilingWithoutItsReaderRefusesAllAndTheBackendsStillStart() throws Exception {
        bundle("cage.profile").stop();
        assertAllowed();

        configure(Ceiling.PROPERTY, "timeout", "2h");
        assertRefused("configuration cage.ceiling", "cage.profile");
        restartBackends();
        assertRefused("configuration cage.ceiling", "cage.profile");

        bundle("cage.profile").start();
        assertAllowed();
    }

    @Test
    public void aCeilingOutlastsConfigurationAdmin() throws Exception {
        configure(Ceiling.PROPERTY, "timeout", "1m");

        bundle(ADMIN).stop(Bundle.STOP_TRANSIENT);
        assertRefused("configuration cage.ceiling", "timeout");
        assertThat(echo(launcher("helper"), "within it")).isEqualTo("within it");
        restartBackends();
        assertRefused("Configuration Admin had one", "start it");

        startAdmin();
        assertRefused("configuration cage.ceiling", "timeout");
        configure(Ceiling.PROPERTY, "timeout", "2h");
        assertAllowed();
    }

    @Test
    public void withoutACeilingConfigurationAdminIsNotNeeded() throws Exception {
        configure(Ceiling.PROPERTY, "timeout", "1m");
        configurations.getConfiguration(Ceiling.PROPERTY, "?").delete();

        bundle(ADMIN).stop(Bundle.STOP_TRANSIENT);
        restartBackends();

        assertAllowed();
    }

    @Test
    public void theCommandAndItsShellObeyTheSystemProperty() throws Exception {
        Files.writeString(scratch.resolve("ceiling.toml"), "timeout = \"1m\"");
        String cage = "CAGE_JAVA_OPTS=-Dcage.ceiling=ceiling.toml cage ";

        for (String line : List.of(
                cage + "run echo ran && " + cage + "run --timeout 1h echo never",
                cage + "shell -c 'run echo ran; run --timeout 1h echo never'")) {
            Result result = Typed.run(scratch, line);

            assertThat(result.stdout()).isEqualTo("ran\n");
            assertThat(result.stderr()).contains("/ceiling.toml", "line 1");
        }
    }

    private void configure(String pid, String key, String value) throws IOException {
        configurations.getConfiguration(pid, ELSEWHERE).update(new Hashtable<>(Map.of(key, value)));
    }

    private void startAdmin() throws BundleException {
        bundle(ADMIN).start();
        configurations = context.getService(context.getServiceReference(ConfigurationAdmin.class));
    }

    private void restartBackends() throws BundleException {
        for (String backend : BACKENDS) {
            backendBundle(backend).stop();
            backendBundle(backend).start();
        }
    }

    private void assertAllowed() throws Exception {
        for (String backend : BACKENDS) {
            assertThat(launchForAnHour(backend)).isEqualTo("ran\n");
        }
    }

    private void assertRefused(String... words) {
        for (String backend : BACKENDS) {
            assertThatExceptionOfType(CeilingException.class)
                    .isThrownBy(() -> launchForAnHour(backend))
                    .withMessageContainingAll(words);
        }
    }

    private String launchForAnHour(String backend) throws Exception {
        return launcher(backend).run(AN_HOUR, Command.of("echo", "ran")).stdoutText();
    }
}
