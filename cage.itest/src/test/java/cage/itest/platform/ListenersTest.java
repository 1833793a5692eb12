package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Ceiling;
import cage.api.CeilingException;
import cage.api.Command;
import cage.api.CommandNotFoundException;
import cage.api.Network;
import cage.api.Outcome;
import cage.api.SandboxEvent;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxListener;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.osgi.FrameworkBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Hashtable;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.Before;
import org.junit.Test;
import org.osgi.framework.Constants;
import org.osgi.framework.ServiceListener;
import org.osgi.framework.ServiceRegistration;

/** Whiteboard listeners, and the log. */
public class ListenersTest extends FrameworkBase {
    private final Journal journal = new Journal();

    @Before
    public void listen() {
        register(SandboxListener.class, journal);
    }

    @Test
    public void aListenerHearsOfStartsEndsAndFailuresInOrder() throws Exception {
        for (String backend : BACKENDS) {
            journal.lines.clear();
            SandboxLauncher launcher = launcher(backend);
            String name = uniqueName();

            launcher.run(name, UNTIED, Command.of("sh", "-c", "exit 3"));
            assertThatThrownBy(() -> launcher.start(name, UNTIED, Command.of("missing")))
                    .isInstanceOf(CommandNotFoundException.class);
            closing(launcher.prepare(UNTIED, 1)).start(name, Command.of("true")).await();

            String subject = name + " on " + backend;
            eventually(() -> assertThat(journal.lines)
                    .containsExactly(
                            subject + " started sh",
                            subject + " ended with 3",
                            subject + " failed with CommandNotFoundException",
                            subject + " started true",
                            subject + " ended with 0"));
        }
    }

    @Test
    public void everyRouteRefusalAndFurtherCommandIsAnEventAndALogLineWithItsLabels() throws Exception {
        StringBuffer log = captureLog();
        Routes heard = new Routes();
        register(SandboxListener.class, heard);
        Path ceiling = Files.writeString(scratch.resolve("ceiling.toml"), "label = ['site=a']");
        System.setProperty(Ceiling.PROPERTY, ceiling.toString());
        closing(() -> System.clearProperty(Ceiling.PROPERTY));
        SandboxPolicy policy =
                SandboxPolicy.builder().label("job", "1\" x=\"\n").build();
        SandboxPolicy greedy = policy.toBuilder().network(Network.host()).build();
        Command yes = Command.of("true");
        for (String backend : BACKENDS) {
            heard.lines.clear();
            SandboxLauncher launcher = launcher(backend);
            String name = uniqueName();

            SandboxPool pool = closing(launcher.prepare(policy, 1));
            pool.run(yes);
            pool.run(yes.toBuilder().memory(1 << 30).build());
            assertThatThrownBy(() -> launcher.run(greedy, yes)).isInstanceOf(CeilingException.class);
            assertThatThrownBy(() -> launcher.prepare(greedy, 1)).isInstanceOf(CeilingException.class);
            SandboxProcess open = launcher.open(name, policy);
            closing(() -> launcher.directory().kill(name));
            launcher.directory().exec(name, yes).await();
            assertThatThrownBy(() -> open.run(Command.of("missing"))).isInstanceOf(CommandNotFoundException.class);
            open.detach();
            assertThatThrownBy(() -> launcher.directory().exec(backend + "-absent", yes))
                    .isInstanceOf(SandboxException.class);
            assertThat(log).contains("INFO Could not start exec in " + backend + "-absent");

            eventually(() -> assertThat(heard.lines)
                    .containsExactly(
                            "started pool-hit",
                            "ended pool-hit",
                            "started pool-miss",
                            "ended pool-miss",
                            "failed fresh",
                            "failed fresh",
                            "started fresh",
                            "execStarted exec",
                            "execEnded exec",
                            "execFailed exec",
                            "detached fresh"));
            assertThat(log.toString().lines().filter(line -> line.startsWith("INFO ") && line.contains(name)))
                    .hasSize(5)
                    .allMatch(line -> line.endsWith("; labels job=\"1\\\" x=\\\"\\n\" site=\"a\""));
        }
        assertThat(heard.labels).containsExactly(Map.of("job", "1\" x=\"\n", "site", "a"));
        assertThat(log).contains("INFO Refused ");
    }

    @Test
    public void aListenerThatHasLeftHearsNoMore() throws Exception {
        Journal gone = new Journal();
        ServiceRegistration<?> registration = context.registerService(SandboxListener.class, gone, null);
        echo(launcher("helper"), "");
        eventually(() -> assertThat(gone.lines).hasSize(2));

        registration.unregister();
        echo(launcher("helper"), "");

        eventually(() -> assertThat(journal.lines).hasSize(4));
        assertThat(gone.lines).hasSize(2);
    }

    @Test
    public void aListenerThatHasLeftHearsNoMoreThoughAnotherHasOvertakenIt() throws Exception {
        Journal gone = new Journal();
        ServiceRegistration<?> overtaking = register(SandboxListener.class, new Journal());
        ServiceRegistration<?> leaving = context.registerService(SandboxListener.class, gone, ranked(1));
        overtaking.setProperties(ranked(2));

        leaving.unregister();
        echo(launcher("helper"), "");

        eventually(() -> assertThat(journal.lines).hasSize(2));
        assertThat(gone.lines).isEmpty();
    }

    @Test
    public void aLaunchAtTheMomentThatTheServiceAppearsIsHeard() throws Exception {
        FutureTask<String> launch = new FutureTask<>(() -> echo(launcher("jnr"), "first"));
        ServiceListener arrivals = event -> launch.run();
        backendBundle("jnr").stop();
        context.addServiceListener(arrivals, "(objectClass=" + SandboxLauncher.class.getName() + ")");
        closing(() -> context.removeServiceListener(arrivals));

        backendBundle("jnr").start();

        assertThat(launch.get()).isEqualTo("first");
        eventually(() -> assertThat(journal.lines).hasSize(2));
    }

    @Test
    public void aThrowingListenerIsLoggedAndHarmsNoOne() throws Exception {
        StringBuffer log = captureLog();
        register(SandboxListener.class, new SandboxListener() {
            @Override
            public void started(SandboxEvent event) {
                Thread.currentThread().interrupt();
                throw new IllegalStateException("a listener's exception");
            }

            @Override
            public void ended(SandboxEvent event, Outcome outcome) {
                throw new AssertionError("a listener's error");
            }
        });

        for (String backend : List.of("helper", "helper", "jnr", "jnr")) {
            assertThat(echo(launcher(backend), "unharmed")).isEqualTo("unharmed");
        }

        eventually(() -> assertThat(journal.lines).hasSize(8));
        eventually(() -> assertThat(log).contains("a listener's exception", "a listener's error"));
    }

    @Test
    public void aStuckListenerDelaysNoLaunchAndIsInterruptedWhenTheBackendStops() throws Exception {
        CountDownLatch interrupted = new CountDownLatch(BACKENDS.size());
        register(SandboxListener.class, new SandboxListener() {
            @Override
            public void started(SandboxEvent event) {
                try {
                    new CountDownLatch(1).await();
                } catch (InterruptedException e) {
                    interrupted.countDown();
                }
            }
        });

        for (String backend : BACKENDS) {
            for (int i = 0; i < 5; i++) {
                assertThat(echo(launcher(backend), "prompt")).isEqualTo("prompt");
            }
            backendBundle(backend).stop();
        }

        assertThat(interrupted.getCount()).isZero();
    }

    @Test
    public void theLogNeverHasAVariablesValue() throws Exception {
        StringBuffer log = captureLog();
        SandboxPolicy policy = SandboxPolicy.builder().env("A", "policy-secret").build();
        Command command =
                Command.builder("printenv", "A", "B").env("B", "command-secret").build();
        for (String backend : BACKENDS) {
            SandboxLauncher launcher = launcher(backend);
            String name = uniqueName();

            assertThat(launcher.run(name, policy, command).stdoutText()).isEqualTo("policy-secret\ncommand-secret\n");
            sleeper(launcher, policy).run(command);
            closing(launcher.prepare(policy, 1)).run(command);
            for (Command failing : List.of(
                    command.toBuilder().arguments(List.of("missing")).build(),
                    command.toBuilder().directory("/missing").build(),
                    command.toBuilder().env("C", "long-secret".repeat(20_000)).build())) {
                assertThatThrownBy(() -> launcher.run(policy, failing)).isInstanceOf(SandboxException.class);
            }

            assertThat(log).contains("Started " + name, name + " ended", "Could not start");
        }

        assertThat(log).doesNotContain("secret");
    }

    private static Hashtable<String, Object> ranked(int ranking) {
        return new Hashtable<>(Map.of(Constants.SERVICE_RANKING, ranking));
    }

    private static final class Routes implements SandboxListener {
        final List<String> lines = new CopyOnWriteArrayList<>();
        final Set<Map<String, String>> labels = ConcurrentHashMap.newKeySet();

        @Override
        public void started(SandboxEvent event) {
            note("started", event);
        }

        @Override
        public void failed(SandboxEvent event, SandboxException failure) {
            note("failed", event);
        }

        @Override
        public void ended(SandboxEvent event, Outcome outcome) {
            note("ended", event);
        }

        @Override
        public void detached(SandboxEvent event) {
            note("detached", event);
        }

        @Override
        public void execStarted(SandboxEvent event) {
            note("execStarted", event);
        }

        @Override
        public void execFailed(SandboxEvent event, SandboxException failure) {
            note("execFailed", event);
        }

        @Override
        public void execEnded(SandboxEvent event, Outcome outcome) {
            note("execEnded", event);
        }

        /** The sandboxes of earlier tests can still end. */
        private void note(String news, SandboxEvent event) {
            if (event.policy().labels().containsKey("job")) {
                labels.add(event.labels());
                lines.add(news + " " + event.route() + (event.launchTime().isZero() ? " in no time" : ""));
            }
        }
    }

    private static final class Journal implements SandboxListener {
        final List<String> lines = new CopyOnWriteArrayList<>();

        @Override
        public void started(SandboxEvent event) {
            note(event, "started " + event.command().orElseThrow().arguments().get(0));
        }

        @Override
        public void failed(SandboxEvent event, SandboxException failure) {
            note(event, "failed with " + failure.getClass().getSimpleName());
        }

        @Override
        public void ended(SandboxEvent event, Outcome outcome) {
            note(event, "ended with " + outcome.exitValue());
        }

        private void note(SandboxEvent event, String news) {
            lines.add(event.name() + " on " + event.backend() + " " + news);
        }
    }
}
