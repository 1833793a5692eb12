package cage.itest.contract.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Examination;
import cage.api.Finding;
import cage.api.Network;
import cage.api.SandboxPolicy;
import cage.itest.cli.Typed;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.network.FakeInternet;
import cage.itest.network.FakeServer;
import cage.itest.network.NetworkBase;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.Test;

/** The rules that an examination proposes, and that the command works with them. */
public class DoctorNetworkContract extends NetworkBase {
    private static final SandboxPolicy FILTERED =
            SandboxPolicy.builder().network(Network.filtered()).build();

    @Test
    public void thePrintedOptionsAndProfileFetchFromTheHostsOfTheUrls() throws Exception {
        internet.https("a.example.org", FakeInternet.text("a"));
        internet.http("b.example.org", 8080, FakeInternet.text("b"));
        String command = " -- curl -s https://A.example.org/ http://b.example.org:8080/";

        List<String> report =
                Typed.run(scratch, "cage doctor" + command).stdout().lines().toList();
        String options = DoctorCommandContract.after(report, "add these options:");
        Files.writeString(scratch.resolve("job.toml"), DoctorCommandContract.after(report, "lines of a profile:"));

        assertThat(options).isEqualTo("  --allow-host a.example.org --allow-host b.example.org:8080");
        assertThat(internet.resolver().asked()).isEmpty();
        assertThat(Typed.output(scratch, "cage run" + options + command + "; cage run --profile job.toml" + command))
                .isEqualTo("abab");
        assertThat(internet.resolver().asked()).contains("a.example.org", "b.example.org");
    }

    @Test
    public void aGuessedPortIsPutRightAndAPrivateServerBecomesAHostService() throws Exception {
        internet.resolver().set("db.example.org", "10.1.2.3");
        FakeServer server = internet.tcp(
                "10.1.2.3", 5432, socket -> socket.getOutputStream().write('\n'));
        Command connect = bash("port=5432; read </dev/tcp/db.example.org/$port");
        List<String> steps = new ArrayList<>();

        SandboxPolicy.Builder policy = SandboxPolicy.builder();
        for (int round = Run.isLandlock() ? 0 : 1; round < 4; round++) {
            Examination report = launcher.examine(policy.build(), connect);
            report.suggestions().forEach(suggestion -> suggestion.applyTo(policy));
            steps.add(String.join(" ", options(report)));
        }

        assertThat(steps)
                .startsWith(Run.isLandlock() ? "--network filtered" : "--allow-host db.example.org")
                .endsWith(
                        "--allow-host db.example.org",
                        "--allow-host db.example.org:5432",
                        "--host-service db.example.org:5432=10.1.2.3:5432");
        assertThat(server.accepted()).isZero();
        Examination cured = launcher.examine(policy.build(), connect);
        assertThat(cured.succeeded()).as("%s", cured).isTrue();
        assertThat(major(cured)).isEmpty();
        assertThat(server.accepted()).isOne();
    }

    @Test
    public void whatThePolicyDeniesIsNamedAndNotProposedEvenWithAGatewayOfItsOwn() throws Exception {
        Network network = Network.filtered()
                .allow("*.example.org")
                .deny("a.example.org", "b.example.org:80")
                .ownGateway(true);
        String script = "for to in a.example.org/443 b.example.org/80 c.example.org/80; do read </dev/tcp/$to; done";

        Examination report = launcher.examine(with(network), bash(script));

        assertThat(major(report))
                .extracting(finding -> finding.subject() + " " + finding.remedy())
                .containsExactlyInAnyOrder(
                        "a.example.org []", "b.example.org:80 []", "c.example.org:80 [--allow-host c.example.org:80]");
        assertThat(report.toString()).contains("deny-host a.example.org", "deny-host b.example.org:80");
        assertThat(internet.resolver().asked()).isEmpty();
    }

    @Test
    public void anAddressAndUdpAreExplainedAndNothingIsProposed() throws Exception {
        Command command = bash(": </dev/tcp/203.0.113.9/80; echo >/dev/udp/a.example.org/123; false");

        Examination report = launcher.examine(allowing("a.example.org"), command);

        assertThat(report.suggestions()).isEmpty();
        assertThat(major(report)).as("%s", report).hasSize(2);
        assertThat(report.toString()).contains("--host-service NAME:80=203.0.113.9:80", "carries no UDP");
    }

    @Test
    @NeedsNamespaces("it needs TCP sockets without a filtered network")
    public void theHostsNetworkIsWithheldForAnAddress() throws Exception {
        Examination report = launcher.examine(SandboxPolicy.defaults(), bash(": </dev/tcp/203.0.113.9/80"));

        assertThat(report.suggestions()).isEmpty();
        assertThat(report.toString()).contains("leads only to names", "warning: --network host opens all");
    }

    @Test
    public void aFloodOfNamesIsCutAndTheOneInTheArgumentsStays() throws Exception {
        String flood = "for i in {1..60}; do : </dev/tcp/n$i.example.org/1; done 2>&-; : </dev/tcp/last.example.org/25";

        Examination report = launcher.examine(FILTERED, bash(flood));

        assertThat(options(report)).hasSize(20).contains("--allow-host last.example.org:25");
        assertThat(report.gaps()).singleElement().asString().startsWith("41 more findings");
        assertThat(internet.resolver().asked()).isEmpty();
    }

    @Test
    public void theHostsDiagnosisHasAnOptionalCheck() {
        assertThat(launcher.backend().diagnose().checks())
                .filteredOn(check -> check.name().equals("filtered-network"))
                .singleElement()
                .matches(check -> check.ok() && !check.required());
    }

    private static Command bash(String script) {
        return Command.of("bash", "-c", script);
    }

    private static List<String> options(Examination report) {
        return report.suggestions().stream().map(Object::toString).toList();
    }

    private static List<Finding> major(Examination report) {
        return report.findings().stream().filter(finding -> !finding.minor()).toList();
    }
}
