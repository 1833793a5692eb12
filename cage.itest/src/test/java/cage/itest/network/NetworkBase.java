package cage.itest.network;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Connection;
import cage.api.Network;
import cage.api.Outcome;
import cage.api.SandboxEvent;
import cage.api.SandboxListener;
import cage.api.SandboxPolicy;
import cage.itest.control.ControlBase;
import cage.itest.harness.Run;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import javax.inject.Inject;
import org.junit.Before;
import org.osgi.framework.BundleContext;

/** A test of the filtered network, with a {@link FakeInternet} and the connections that listeners hear of. */
public abstract class NetworkBase extends ControlBase {
    /** What a client gets at a port that no rule allows. Under Landlock isolation its socket is connected from the start. */
    protected static final String WRONG_PORT = Run.isLandlock() ? "ECONNRESET" : "ECONNREFUSED";

    protected FakeInternet internet;

    @Inject
    protected BundleContext context;

    private final Set<String> running = ConcurrentHashMap.newKeySet();
    private final Queue<Connection> heard = new ConcurrentLinkedQueue<>();
    private final AtomicInteger ended = new AtomicInteger();

    @Before
    public final void openTheInternet() throws IOException {
        internet = closing(new FakeInternet());
        SandboxListener listener = new SandboxListener() {
            @Override
            public void started(SandboxEvent event) {
                running.add(event.name());
            }

            @Override
            public void connection(SandboxEvent event, Connection connection) {
                if (running.contains(event.name())) {
                    heard.add(connection);
                }
            }

            @Override
            public void ended(SandboxEvent event, Outcome outcome) {
                if (running.remove(event.name())) {
                    ended.incrementAndGet();
                }
            }
        };
        closing(context.registerService(SandboxListener.class, listener, null)::unregister);
    }

    /** A policy with this network, in which the command starts in the scratch folder and owns what that now holds. */
    protected final SandboxPolicy with(Network network) throws IOException {
        return sharingScratch().network(network).build();
    }

    protected final SandboxPolicy allowing(String... hosts) throws IOException {
        return with(Network.filtered().allow(hosts));
    }

    /** Starts a sandbox whose command does what the test tells it. */
    protected final PythonClient client(SandboxPolicy policy) throws IOException {
        assumeProgram("/usr/bin/python3");
        return new PythonClient(closing(launcher.start(policy, PythonClient.command())));
    }

    /** The same outside any sandbox, for a control. */
    protected final PythonClient clientOnHost() throws IOException {
        assumeProgram("/usr/bin/python3");
        return new PythonClient(spawn(new ProcessBuilder(PythonClient.WORDS).redirectError(Redirect.INHERIT)));
    }

    /** For a test with one sandbox: waits until listeners have heard of its end, and returns what came before. */
    protected final List<Connection> allConnections() throws InterruptedException {
        eventually(() -> {
            assertThat(ended).as("sandboxes that have ended").hasPositiveValue();
            assertThat(running).isEmpty();
        });
        return connections();
    }

    /** What listeners have heard so far of the sandboxes that this test started in this JVM. */
    protected final List<Connection> connections() {
        return List.copyOf(heard);
    }

    /** Waits until listeners have heard of so many connections, and returns them. */
    protected final List<Connection> awaitConnections(int count) throws InterruptedException {
        eventually(() -> assertThat(connections()).hasSize(count));
        return connections();
    }
}
