package cage.itest.contract.network;

import static cage.api.Connection.Verdict.ALLOWED;
import static cage.itest.network.FakeServer.saying;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.Command;
import cage.api.Connection;
import cage.api.Limit;
import cage.api.Network;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.cli.Typed;
import cage.itest.harness.KernelLandlock;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.network.FakeServer;
import cage.itest.network.NetworkBase;
import cage.itest.network.PythonClient;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.Before;
import org.junit.Test;

/** The rules hold however a command is launched, and beside the other settings of a policy. */
public class FilteredLaunchesContract extends NetworkBase {
    private static final String TRY_BOTH =
            "for name in a b; do cat </dev/tcp/$name.test/443 || echo -; done 2>/dev/null";
    private static final Command BOTH = Command.of("bash", "-c", TRY_BOTH);
    private static final String ONLY_A = "a\n-\n";

    @Before
    public void serve() throws IOException {
        internet.tcp("a.test", 443, saying("a\n"));
        internet.tcp("b.test", 443, saying("b\n"));
    }

    @Test
    public void sandboxesThatStartAtOnceEachHaveTheirOwnRules() throws Exception {
        List<SandboxPolicy> policies = List.of(allowing("a.test"), allowing("b.test"), allowing("*.test"));
        List<String> expected = List.of(ONLY_A, "-\nb\n", "a\nb\n");
        AtomicInteger next = new AtomicInteger();

        atOnce(9, () -> {
            int i = next.getAndIncrement() % 3;
            return assertThat(launcher.run(policies.get(i), BOTH).stdoutText()).isEqualTo(expected.get(i));
        });
    }

    @Test
    public void inAPool() throws Exception {
        SandboxPool pool = closing(launcher.prepare(allowing("a.test"), 2));

        for (int job = 0; job < 3; job++) {
            eventually(() -> assertThat(pool.waiting()).isPositive());
            assertThat(pool.run(BOTH).stdoutText()).isEqualTo(ONLY_A);
        }

        assertThat(pool.misses()).isZero();
        assertThat(awaitConnections(6))
                .filteredOn(one -> one.verdict().equals(ALLOWED))
                .hasSize(3);
    }

    @Test
    public void forAFurtherCommand() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(allowing("a.test")));

        assertThat(sandbox.run(BOTH).stdoutText()).isEqualTo(ONLY_A);
        assertThat(closing(directory().exec(sandbox.name(), BOTH)).getInputStream())
                .hasContent(ONLY_A);
        assertThat(awaitConnections(4)).extracting(Connection::host).containsOnly("a.test", "b.test");
    }

    @Test
    @NeedsNamespaces("a given root is a mount")
    public void inAGivenRootWhateverResolverItNames() throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder()
                .rootfs(busyboxRoot())
                .network(Network.filtered().allow("a.test"))
                .build();
        String script = "for name in a b; do busybox nc $name.test 443 </dev/null || echo -; done";

        assertThat(output(policy, script)).isEqualTo("a\n-");
        Path own = write("root/etc/resolv.conf", "nameserver 203.0.113.53\n", "rw-r--r--");
        assertThat(output(policy, script)).isEqualTo("a\n-");
        assertThat(own).hasContent("nameserver 203.0.113.53");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses these settings")
    public void withoutAPidNamespaceAndAsAnotherUser() throws Exception {
        assertOnlyA(allowing("a.test").toBuilder().pidNamespace(false));
        assertOnlyA(allowing("a.test").toBuilder().user(0, 0));
    }

    @Test
    public void underLimits() throws Exception {
        SandboxPolicy limited = allowing("a.test").toBuilder()
                .memory(32 * MIB)
                .cpuTime(Run.scaled(Duration.ofSeconds(5)))
                .processes(3)
                .openFiles(16)
                .build();

        assertOnlyA(limited.toBuilder());
    }

    @Test
    public void aLimitEndsASandboxThatHasAConnection() throws Exception {
        ServerSocket server = internet.listen("c.test", 443);
        SandboxPolicy policy = allowing("c.test").toBuilder()
                .cpuTime(Run.scaled(Duration.ofMillis(200)))
                .build();
        SandboxProcess sandbox =
                start(policy, Command.builder("bash", "-c", "exec </dev/tcp/c.test/443; read; while :; do :; done"));

        closing(server.accept()).getOutputStream().write('\n');

        assertThat(endOf(sandbox).limit()).contains(Limit.CPU_TIME);
        assertThat(allConnections()).extracting(Connection::received).containsExactly(1L);
    }

    @Test
    public void connectPortsAndBindPortsNarrowTheRules() throws Exception {
        assumeTrue("needs Landlock's port rules", KernelLandlock.hasPortRules());
        FakeServer web = internet.tcp("a.test", 80, saying("web"));
        Network both = Network.filtered().allow("a.test", "a.test:80");
        PythonClient client = client(with(both.connectOnly(443, 22).bindOnly(8000)));

        assertThat(client.hear("a.test")).isEqualTo("a\n");
        assertThat(client.hear("a.test", 80)).isEqualTo("EACCES");
        assertThat(client.hear("a.test", 22)).isEqualTo(WRONG_PORT);
        assertThat(client.run("socket().bind(('127.0.0.1', 8001))")).isEqualTo("EACCES");
        assertThat(client.run("socket().bind(('127.0.0.1', 8000))")).isEqualTo(Run.isLandlock() ? "EACCES" : "");
        assertThat(web.accepted()).isZero();
        assertThat(client(with(both)).hear("a.test", 80)).isEqualTo("web");
    }

    @Test
    public void fromTheCommandLineWithAProfileAndAnotherRange() throws Exception {
        internet.tcp("127.0.0.1", 5432, saying("db\n"));
        write("config/job.toml", "allow-host = ['*.test']\nnetwork-log = 'log'\n", "rw-r--r--");

        assertThat(Typed.output(scratch, """
                        CAGE_JAVA_OPTS="$CAGE_JAVA_OPTS -Dcage.network.range=100.100.0.0/16" \\
                        cage run --profile config/job.toml --deny-host b.test --host-service db:5432 -- \\
                            bash -c '%s; cat </dev/tcp/db/5432; getent ahostsv4 db | head -c 8'
                        """.formatted(TRY_BOTH))).isEqualTo(ONLY_A + "db\n100.100.");
        assertThat(Files.readAllLines(scratch.resolve("config/log")))
                .map(line -> line.replaceAll(".*\"host\":\"(.*?)\".*\"verdict\":\"(.*?)\".*", "$2 $1"))
                .containsExactlyInAnyOrder("allowed a.test", "denied b.test", "allowed db");
    }

    private void assertOnlyA(SandboxPolicy.Builder policy) throws Exception {
        RunResult result = launcher.run(policy.build(), BOTH);
        assertThat(result.stdoutText()).as("%s", result.outcome()).isEqualTo(ONLY_A);
    }
}
