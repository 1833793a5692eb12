package cage.itest.platform;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.SandboxLauncher;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.osgi.ConsumerBundle;
import cage.itest.osgi.FrameworkBase;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.util.Hashtable;
import java.util.List;
import java.util.Map;
import javax.inject.Inject;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.junit.Test;
import org.osgi.framework.Constants;
import org.osgi.framework.ServiceRegistration;

/** The configuration that names the preferred backend. */
public class SelectionTest extends FrameworkBase {
    @Inject
    private CommandProcessor processor;

    @Test
    public void greedyConsumersFollowAndReluctantOnesAreLeftAlone() throws Exception {
        List<ConsumerBundle> greedy = List.of(consumer("dynamic", "greedy"), consumer("static", "greedy"));
        for (String next : List.of("jnr", "helper")) {
            List<ConsumerBundle> reluctant = List.of(consumer("dynamic", "reluctant"), consumer("static", "reluctant"));
            List<Object> components =
                    reluctant.stream().<Object>map(ConsumerBundle::component).toList();

            prefer(next);

            eventually(() -> assertSettledOn(next, greedy));
            assertThat(reluctant).extracting(ConsumerBundle::backend).containsOnly(otherThan(next));
            assertThat(reluctant).<Object>extracting(ConsumerBundle::component).isEqualTo(components);
        }
    }

    /** The backends make up for this. Once it fails, they need only change their ranking. */
    @Test
    public void felixScrDoesNotFollowARankingByItself() throws Exception {
        ConsumerBundle consumer = consumer("dynamic", "greedy");
        ServiceRegistration<SandboxLauncher> extra = register(SandboxLauncher.class, launcher("jnr"));

        extra.setProperties(new Hashtable<>(Map.of(Constants.SERVICE_RANKING, 1000)));

        assertThat(context.getServiceReference(SandboxLauncher.class)).isEqualTo(extra.getReference());
        assertThat(consumer.backend()).isEqualTo("helper");
    }

    @Test
    public void aChangeLeavesSandboxesPoolsAndLaunchersAlone() throws Exception {
        ConsumerBundle consumer = consumer("dynamic", "greedy");
        for (String next : List.of("jnr", "helper")) {
            SandboxLauncher before = consumer.launcher();
            SandboxProcess tied = sleeper(before, TIED);
            SandboxPool pool = closing(before.prepare(UNTIED, 1));

            prefer(next);
            eventually(() -> assertSettledOn(next, List.of(consumer)));

            assertThat(pool.run(Command.of("echo", "pooled")).stdoutText()).isEqualTo("pooled\n");
            assertThat(echo(before, "still")).isEqualTo("still");
            tied.terminate();
            assertThat(tied.await().signal()).hasValue(15);
        }
    }

    @Test
    public void whenABackendStopsTheOtherTakesOverUntilItIsBack() throws Exception {
        ConsumerBundle consumer = consumer("dynamic", "greedy");
        for (String backend : BACKENDS) {
            prefer(backend);
            eventually(() -> assertSettledOn(backend, List.of(consumer)));

            backendBundle(backend).stop();
            assertThat(consumer.backend()).isEqualTo(otherThan(backend));
            assertThat(echo(consumer.launcher(), "spare")).isEqualTo("spare");

            backendBundle(backend).start();
            assertThat(consumer.backend()).isEqualTo(backend);
        }
    }

    @Test
    public void theShellForgetsABackendThatStopsAfterTheRankingsHaveChanged() throws Exception {
        ByteArrayOutputStream screen = new ByteArrayOutputStream();
        CommandSession shell = closing(processor.createSession(InputStream.nullInputStream(), screen, screen));
        for (String next : List.of("jnr", "helper")) {
            prefer(next);
            eventually(() -> assertSettledOn(next, List.of()));

            backendBundle("helper").stop();
            screen.reset();
            shell.execute("cage:run --backend helper true");
            assertThat(screen.toString(UTF_8)).contains("unknown backend \"helper\"; installed: [jnr]");

            backendBundle("helper").start();
            screen.reset();
            shell.execute("cage:run --backend helper echo one; cage:run --backend jnr echo other");
            assertThat(screen.toString(UTF_8)).isEqualTo("one\nother\n");
        }
    }

    @Test
    public void aConfigurationWithNoLocationServesBothAndItsRemovalRestoresTheDefault() throws Exception {
        ConsumerBundle consumer = consumer("dynamic", "greedy");
        SandboxProcess tied = sleeper(launcher("jnr"), TIED);

        configurations.getConfiguration("cage", null).update(new Hashtable<>(Map.of("backend", " jnr\r")));
        eventually(() -> assertSettledOn("jnr", List.of(consumer)));
        configurations.getConfiguration("cage", null).delete();
        eventually(() -> assertSettledOn("helper", List.of(consumer)));

        assertThat(tied.isAlive()).isTrue();
    }

    @Test
    public void anUnknownNameIsLoggedAndMeansTheDefault() throws Exception {
        StringBuffer log = captureLog();
        prefer("jnr");
        eventually(() -> assertSettledOn("jnr", List.of()));

        prefer("jni");

        eventually(() -> assertSettledOn("helper", List.of()));
        assertThat(log).contains("WARN The configuration cage names the backend \"jni\"");
    }

    private void assertSettledOn(String backend, List<ConsumerBundle> consumers) throws Exception {
        assertThat(bestBackend()).isEqualTo(backend);
        assertThat(consumers).allMatch(consumer -> consumer.backend().equals(backend));
        assertThat(context.getServiceReferences(SandboxLauncher.class, null)).hasSameSizeAs(BACKENDS);
    }
}
