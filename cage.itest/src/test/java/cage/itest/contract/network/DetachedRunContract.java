package cage.itest.contract.network;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Network;
import cage.api.SandboxProcess;
import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.model.HostProcess;
import cage.itest.network.DetachedBase;
import cage.itest.network.FakeInternet;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.Test;

/** A sandbox that has a gateway of its own from the start, and what the commands say of a filtered network. */
public class DetachedRunContract extends DetachedBase {
    @Test
    public void theGatewayOfADetachedRunHasNothingOfItsCallersButItsSettings() throws Exception {
        internet.http("203.0.113.9", 80, FakeInternet.text("from the hosts file"));
        write(
                "hosts",
                "203.0.113.9 listed.test\n" + internet.addressOf("api.example.org") + " api.example.org\n",
                "rw-r--r--");
        String run = "TOKEN=" + TOKEN + " JAVA_TOOL_OPTIONS='-Djdk.net.hosts.file=hosts -Xlog:gc:file=gc-%p'"
                + " cage run --detach --name " + name + " --allow-host listed.test:80 --secret " + SECRET
                + " sleep 300";

        // The pipe ends only when nobody holds it. The line has a session of its own, and hangs up on it.
        Result result =
                Typed.run(scratch, "(" + run + " 2>&1 7<hosts) | tail -n 1; cut -d' ' -f6 /proc/$$/stat; kill -HUP 0");

        assertThat(result.stdout()).startsWith(name + "\n");
        HostProcess keeper = keeper();
        assertThat(keeper.session())
                .isEqualTo(Long.toString(keeper.pid()))
                .isNotEqualTo(result.stdout().lines().toList().get(1));
        assertThat(Path.of("/proc/" + keeper.pid() + "/cwd").toRealPath()).hasToString("/");
        assertThat(keeper.descriptors()).noneMatch(target -> target.startsWith(scratch.toString()));
        assertThat(keeper.file("cmdline") + keeper.file("environ")).doesNotContain(TOKEN, "gc-%p");
        assertThat(keeper.file("limits")).containsPattern("Max core file size +0 +0 ");
        assertThat(keeper.file("maps")).doesNotContain("hsperfdata");
        assertThat(inside("curl -sS http://listed.test/; echo; " + CALL_THE_API))
                .isEqualTo("from the hosts file\nauthorized");

        String shown = Typed.output(scratch, "cage inspect %1$s; cage ps --json; cage kill %1$s".formatted(name));

        assertThat(keeper.isAlive()).isFalse();
        assertThat(shown)
                .contains("--network filtered", "--allow-host listed.test:80", "--own-gateway")
                .contains("--secret " + SECRET + ":443:Authorization", "\"" + SECRET + ":443:Authorization\"")
                .doesNotContain(TOKEN);
    }

    @Test
    public void aRunThatGogoHasDetachedOutlivesTheFrameworkAndItsGatewayLeavesNoCrashReport() throws Exception {
        String script = "run --detach --idle --name " + name + " --secret " + SECRET;

        assertThat(Typed.output(scratch, "TOKEN=" + TOKEN + " cage shell -c '" + script + "'"))
                .isEqualTo(name + "\n");

        assertThat(inside(CALL_THE_API)).isEqualTo("authorized");
        HostProcess keeper = keeper();
        keeper.signal("SEGV");
        awaitEnd(keeper);
        for (String folder : List.of("/", "/tmp")) {
            assertThat(Path.of(folder, "hs_err_pid" + keeper.pid() + ".log")).doesNotExist();
        }
    }

    @Test
    public void withoutItsGatewayASandboxHasNoNetwork() throws Exception {
        SandboxProcess process = closing(launcher.start(
                name, with(Network.filtered().allow("api.example.org").ownGateway(true)), IDLE));
        String address = inside("getent hosts api.example.org | cut -d' ' -f1");
        String calls = "for option in '' '--resolve api.example.org:443:" + address + "';"
                + " do curl -s $option https://api.example.org/ || printf failed; echo; done";
        assertThat(inside(calls)).isEqualTo("stranger\nstranger");
        HostProcess keeper = keeper();

        keeper.signal("KILL");
        awaitEnd(keeper);

        assertThat(inside(calls)).isEqualTo("failed\nfailed");
        process.terminate();
        assertThat(endOf(process).signal()).hasValue(SIGTERM);
    }

    @Test
    public void anOutcomeComesWhenTheGatewayHasGoneAndItsLogIsWhole() throws Exception {
        Path log = scratch.resolve("log");
        Network network = Network.filtered().allow("api.example.org").log(log).ownGateway(true);

        assertThat(launcher.run(name, with(network), Command.of("curl", "-sS", "https://api.example.org/"))
                        .stdoutText())
                .isEqualTo("stranger");

        assertThat(keepers()).isEmpty();
        assertThat(Files.readAllLines(log)).singleElement().asString().contains(name, "api.example.org", "allowed");
    }

    @Test
    @NeedsNamespaces("a published port leads into a network namespace")
    public void aTakenPortFailsTheLaunch() throws Exception {
        closing(new ServerSocket(HOST_PORT, 1, InetAddress.getLoopbackAddress()));
        Network network = Network.filtered().publish(HOST_PORT, 8000).ownGateway(true);

        assertThat(refusal(with(network), sh("touch ran"))).hasMessageContaining("127.0.0.1:" + HOST_PORT);

        assertThat(scratch.resolve("ran")).doesNotExist();
    }

    @Test
    public void aRunThatFailsNamesTheRuleThatWasMissing() throws Exception {
        String fetch = " curl -s https://api.example.org/";

        assertThat(Typed.run(scratch, "cage run --network filtered" + fetch))
                .isEqualTo(new Result(
                        6,
                        "",
                        "cage: the network denied api.example.org; if the command needs it, add --allow-host"
                                + " api.example.org\n"));
        assertThat(Typed.output(scratch, "cage run --allow-host api.example.org" + fetch))
                .isEqualTo("stranger");
    }
}
