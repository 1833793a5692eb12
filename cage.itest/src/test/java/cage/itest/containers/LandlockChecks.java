package cage.itest.containers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import cage.api.Command;
import cage.api.Diagnosis;
import cage.api.Isolation;
import cage.api.Network;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.SandboxUnavailableException;
import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** How a container that forbids namespaces comes to Landlock isolation. A test names those that fit its container. */
public final class LandlockChecks extends ContainerChecks {
    private static final String REMEDIES_IN_ORDER = "(?s)--isolation auto.*cage\\.isolation.*seccomp";

    /** The control for the harness. */
    public void theContainerHasNoPrivilege() throws Exception {
        assertThat(Files.readString(Path.of("/proc/self/status")))
                .contains("\nSeccomp:\t2\n", "\nCapEff:\t0000000000000000\n", "\nCapBnd:\t0000000000000000\n")
                .contains("\nUid:\t" + DockerRun.USER + "\t");
        assertThat(outside("unshare --user true")).contains("Operation not permitted");
        assertThat(outside("touch /var/tmp/file")).contains("Read-only file system");
        assertThat(Files.readString(Path.of("/proc/self/mountinfo")))
                .contains(" /proc/keys ", " /proc/sys ro,", " /dev/shm rw,nosuid,nodev,noexec,");
    }

    public void theDefaultIsRefusedAndNamesAutoFirst() {
        assertThatThrownBy(() -> launcher.run(DEFAULT, sh("true")))
                .isInstanceOf(SandboxUnavailableException.class)
                .message()
                .containsPattern(REMEDIES_IN_ORDER);

        Diagnosis diagnosis = launcher.backend().diagnose();
        assertThat(diagnosis.usable()).isFalse();
        assertThat(diagnosis.toString()).containsPattern(REMEDIES_IN_ORDER);
    }

    public void aPolicyCanAskForAuto() throws Exception {
        assertThat(isolationOf(DEFAULT.toBuilder().isolation(Isolation.auto()))).isEqualTo(Isolation.landlock());
    }

    public void theCommandLineCanAskForAuto() throws Exception {
        assertThat(outside(cage("run") + " true"))
                .containsPattern(REMEDIES_IN_ORDER)
                .endsWith("exit 125");
        assertThat(outside(cage("run") + " --isolation auto -- id -un")).isEqualTo("sandbox\nexit 0");
    }

    public void sandboxesGetLandlockAndSaySo() throws Exception {
        assertThat(isolationOf(DEFAULT.toBuilder())).isEqualTo(Isolation.landlock());
        try (SandboxProcess process = launcher.open("idle", DEFAULT)) {
            assertThat(launcher.directory().inspect(process.name()).isolation()).hasValue(Isolation.landlock());
        }

        Diagnosis diagnosis = launcher.backend().diagnose();
        assertThat(diagnosis.usable()).as("%s", diagnosis).isTrue();
        assertThat(diagnosis.isolation()).hasValue(Isolation.landlock());
    }

    /** Each command is a JVM of its own, as under {@code docker exec}. */
    public void anOperatorReachesTheServicesSandboxes() throws Exception {
        try (SandboxProcess process = launcher.start("job", DEFAULT, sh("echo shared > /tmp/note; echo; sleep 600"))) {
            assertThat(process.getInputStream().read()).isEqualTo('\n');

            assertThat(outside(cage("ps"))).contains("job").endsWith("exit 0");
            assertThat(outside(cage("exec") + " job -- cat /tmp/note")).isEqualTo("shared\nexit 0");
            assertThat(outside(cage("kill") + " job")).endsWith("exit 0");
            assertThat(process.await().signal()).hasValue(9);
        }
    }

    public void theDoctorsCommandIsContent() throws Exception {
        assertThat(outside("CAGE_JAVA_OPTS=\"$CAGE_JAVA_OPTS -Dcage.backend="
                        + launcher.backend().name() + "\" cage doctor"))
                .contains("sandboxes get landlock")
                .endsWith("exit 0");
    }

    public void aFilteredNetworkLeadsOnlyToItsService() throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        AtomicInteger requests = new AtomicInteger();
        server.createContext("/", exchange -> {
            requests.incrementAndGet();
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        server.start();
        try {
            String address = "127.0.0.1:" + server.getAddress().getPort();
            Network network = Network.filtered().hostService("web.test:80=" + address);
            Command calls = sh("for host in web.test other.test " + address + "; do"
                    + " curl -s -w '%{http_code} ' $host || :; done");

            assertThat(outputOf(
                            launcher.run(DEFAULT.toBuilder().network(network).build(), calls)))
                    .isEqualTo("204 000 000 ");
            assertThat(requests).hasValue(1);
        } finally {
            server.stop(0);
        }
    }

    public void aBuiltProgramRunsOnlyFromAVolume() throws Exception {
        Command build = sh(ProgramChecks.COMPILE + "./answer || echo $?");
        String folder = folder().toString();
        SandboxPolicy onVolume =
                DEFAULT.toBuilder().writable(folder).directory(folder).build();

        assertThat(outputOf(launcher.run(DEFAULT, build))).isEqualTo("built\n126\n");
        assertThat(outputOf(launcher.run(onVolume, build))).isEqualTo("built\n42\n");
    }

    public void rootsCommandIsAnotherUser() throws Exception {
        Path folder = folder();

        assertThat(outputOf(launcher.run(
                        DEFAULT.toBuilder().writable(folder).build(),
                        sh("touch " + folder + "/new; id -u; grep CapEff /proc/self/status"))))
                .isEqualTo("65530\nCapEff:\t0000000000000000\n");
        assertThat(Files.getAttribute(folder.resolve("new"), "unix:uid")).isEqualTo(65530);
    }

    public void rootIsToldWhatItLacks() throws Exception {
        String status = Files.readString(Path.of("/proc/self/status"));
        long held = Long.parseLong(status.replaceAll("(?s).*\nCapEff:\t(\\w+).*", "$1"), 16);

        Throwable refusal = catchThrowable(() -> launcher.run(DEFAULT, sh("true")));

        assertThat(refusal).isInstanceOf(SandboxException.class);
        // What follows is the remedy for namespaces.
        String remedy = String.valueOf(refusal.getMessage()).split("auto picked landlock", 2)[0];
        assertThat(remedy).contains("ordinary user").doesNotContain("seccomp");
        Map.of("CAP_CHOWN", 0, "CAP_SETGID", 6, "CAP_SETUID", 7)
                .forEach((name, bit) -> assertThat(remedy.contains(name))
                        .as("%s in: %s", name, remedy)
                        .isEqualTo((held >> bit & 1) == 0));
    }

    public void onlyNoProcGetsNamespaces() throws Exception {
        assertThat(isolationOf(DEFAULT.toBuilder())).isEqualTo(Isolation.landlock());
        assertThat(isolationOf(DEFAULT.toBuilder().mountProc(false))).isEqualTo(Isolation.namespaces());
    }

    private Isolation isolationOf(SandboxPolicy.Builder policy) throws Exception {
        RunResult result = launcher.run(policy.build(), sh("true"));
        outputOf(result);
        return result.outcome().isolation();
    }

    private String cage(String verb) {
        return "cage " + verb + " --backend " + launcher.backend().name();
    }
}
