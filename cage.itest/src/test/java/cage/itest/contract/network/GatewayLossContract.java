package cage.itest.contract.network;

import static cage.itest.network.FakeServer.ECHO;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Cage;
import cage.api.Command;
import cage.api.Network;
import cage.api.SandboxPolicy;
import cage.itest.harness.ChildJvm;
import cage.itest.model.HostProcess;
import cage.itest.network.FakeServer;
import cage.itest.network.NetworkBase;
import cage.itest.network.PythonClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.Before;
import org.junit.Test;
import org.osgi.framework.Bundle;

/** A sandbox whose gateway is gone has no network. */
public class GatewayLossContract extends NetworkBase {
    /** Runs a command that may reach {@code a.test}, and that outlives this JVM. */
    public static final class MortalCaller {
        public static void main(String[] words) throws Exception {
            SandboxPolicy policy = SandboxPolicy.builder()
                    .network(Network.filtered().allow("a.test"))
                    .stopWithCaller(false)
                    .build();
            Command command = Command.builder(List.of(words).subList(1, words.length))
                    .inheritStreams()
                    .build();
            Cage.launcher().start(words[0], policy, command).await();
        }
    }

    private FakeServer server;

    @Before
    public void serve() throws IOException {
        assumeProgram("/usr/bin/python3");
        server = internet.tcp("a.test", 443, ECHO);
    }

    @Test
    public void whenItsJvmIsKilled() throws Exception {
        // The shell outlives the JVM, so that this JVM keeps the pipes open.
        List<String> words =
                new ArrayList<>(List.of("sh", "-c", "exec 3<&0; \"$@\" <&3 & echo $!; wait; exec sleep 300", "sh"));
        words.addAll(ChildJvm.command(List.of(), MortalCaller.class, nameKilledAfterwards()));
        words.addAll(PythonClient.WORDS);
        Process shell = spawn(new ProcessBuilder(words).redirectError(ProcessBuilder.Redirect.INHERIT));
        HostProcess jvm = HostProcess.of(pidIn(shell.inputReader().readLine()));
        PythonClient client = connected(shell);

        jvm.signal("KILL");
        awaitEnd(jvm);

        assertCutOff(client);
    }

    @Test
    public void whenItsBundleStops() throws Exception {
        Bundle gateway = Stream.of(context.getBundles())
                .filter(bundle -> "cage.gateway".equals(bundle.getSymbolicName()))
                .findFirst()
                .orElseThrow();
        closing(gateway::start);
        SandboxPolicy policy =
                allowing("a.test").toBuilder().stopWithCaller(true).build();
        PythonClient client = connected(closing(launcher.start(policy, PythonClient.command())));

        gateway.stop();

        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("cage-gateway"));
        assertCutOff(client);
        client.end();
        assertThat(refusal(policy, sh(":"))).hasMessageContaining("cage.gateway");
        gateway.start();
        connected(closing(launcher.start(policy, PythonClient.command())));
    }

    private static PythonClient connected(Process python) throws IOException {
        PythonClient client = new PythonClient(python);
        assertThat(client.run("address = gethostbyname('a.test'); connection = dial(address); print(echo(connection))"))
                .isEqualTo("ping");
        return client;
    }

    private void assertCutOff(PythonClient client) throws IOException {
        assertThat(client.run("rest(connection)")).as("a cut is no clean end").isEqualTo("ECONNRESET");
        assertThat(client.run("echo(dial(address))")).matches("E[A-Z]+");
        assertThat(client.hear("a.test")).startsWith("EAI");
        assertThat(client.hear(internet.addressOf("a.test"))).isEqualTo("ENETUNREACH");
        assertThat(server.accepted()).isOne();
    }
}
