package cage.itest.contract.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Isolation;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.Test;

/** Which isolation a sandbox gets on which host, and what is said where one cannot work. */
public class IsolationsContract extends HostsBase {
    private static final String NAMESPACES = "-Dcage.isolation=namespaces";
    private static final String LANDLOCK = "-Dcage.isolation=landlock";
    private static final String AUTO = "-Dcage.isolation=auto";
    private static final String FELL_BACK = "auto picked landlock because namespaces do not work here: ";

    @Test
    public void theOutcomeAndTheDirectorySayWhichIsolationASandboxHas() throws Exception {
        Map<SandboxPolicy, Isolation> expected = Map.of(
                DEFAULTS,
                Isolation.named(Run.isolation()),
                with(Isolation.namespaces()).build(),
                Isolation.namespaces(),
                with(Isolation.landlock()).build(),
                Isolation.landlock(),
                with(Isolation.auto()).build(),
                Isolation.namespaces());

        for (Map.Entry<SandboxPolicy, Isolation> one : expected.entrySet()) {
            SandboxProcess process = startUp(one.getKey(), "echo up; exec sleep 60");
            long command =
                    launcher.directory().inspect(process.name()).commandPid().orElseThrow();

            assertThat(launcher.directory().inspect(process.name()).isolation()).contains(one.getValue());
            assertThat(Files.readString(Path.of("/proc/" + command + "/mountinfo"))
                            .equals(Files.readString(Path.of("/proc/self/mountinfo"))))
                    .as("it shares the caller's mounts")
                    .isEqualTo(one.getValue().equals(Isolation.landlock()));
            assertThat(process.run(Command.of("true")).outcome().isolation()).isEqualTo(one.getValue());
            process.kill();
            assertThat(process.await().isolation()).isEqualTo(one.getValue());
        }
    }

    @Test
    public void forbiddenNamespacesFailWithAutoAsTheFirstRemedyAndTheContainerAsTheSecond() throws Exception {
        Map<String, String> report = report(refusing("namespaces"), java(NAMESPACES));

        assertThat(remedy(report, "user-namespaces"))
                .startsWith("use --isolation auto")
                .containsSubsequence("cage.isolation", "Docker");
        assertThat(report).containsEntry("selected", "namespaces").containsEntry("landlock", OK);
    }

    @Test
    public void autoPicksLandlockWhereNamespacesAreForbiddenAndARefusalSaysWhy() throws Exception {
        Map<String, String> report = report(refusing("namespaces"), java(AUTO));

        assertThat(report)
                .containsEntry("usable", "true")
                .containsEntry("selected", "landlock")
                .containsEntry("launch", OK)
                .containsEntry("launch-had", "landlock");
        assertThat(report.get("user-namespaces")).contains("Docker").doesNotContain("--isolation auto");
        assertThat(report.get("launch-with-tmpfs"))
                .containsSubsequence("landlock isolation cannot enforce ", "tmpfs", FELL_BACK, "Docker");
    }

    @Test
    public void autoKeepsNamespacesForPoliciesThatAMaskedProcDoesNotHinder() throws Exception {
        assertThat(report(unshared("mount --bind /dev/null /proc/uptime" + THEN_JAVA), java(AUTO)))
                .containsEntry("usable", "true")
                .containsEntry("selected", "landlock")
                .containsEntry("launch-had", "landlock")
                .containsEntry("launch-without-proc-had", "namespaces");
    }

    /** The setting belongs to the user namespace that writes it. */
    @Test
    public void autoFallsBackFromNamespacesThatAreSwitchedOffButNotFromThoseThatAreUsedUp() throws Exception {
        String limit = "echo %d >/proc/sys/user/max_mnt_namespaces" + THEN_JAVA;

        assertThat(report(unshared(limit.formatted(0), "--map-root-user"), java(AUTO)))
                .containsEntry("launch-had", "landlock");

        Map<String, String> usedUp = report(unshared(limit.formatted(1), "--map-root-user"), java(AUTO));
        assertThat(usedUp).containsEntry("usable", "false").doesNotContainKey("launch-had");
        assertThat(usedUp.get("launch")).contains("a limit on namespaces is used up");
    }

    @Test
    public void whereNeitherWorksBothCausesAreGivenAndAutoIsNotOffered() throws Exception {
        List<String> host = refusing("namespaces", "landlock");

        assertThat(remedy(report(host, java(NAMESPACES)), "user-namespaces"))
                .containsSubsequence("Docker", "landlock isolation does not work here either", "lsm=")
                .doesNotContain("--isolation auto");
        Map<String, String> auto = report(host, java(AUTO));
        assertThat(auto).containsEntry("usable", "false");
        assertThat(auto.get("launch"))
                .startsWith("SandboxUnavailableException")
                .containsSubsequence(auto.get("landlock"), FELL_BACK, auto.get("user-namespaces"));
    }

    @Test
    public void anOldLandlockIsRefusedWithTheAbiThatWasFound() throws Exception {
        Map<String, String> report = report(refusing("new-landlock"), java(LANDLOCK));

        assertThat(remedy(report, "landlock")).contains("Linux 5.19");
        assertThat(report.get("launch")).contains("this kernel has Landlock ABI 1", "ABI 2");
        assertThat(report).containsEntry("user-namespaces", OK);
    }

    @Test
    public void aHostThatDeniesTracingOrHasAListenerIsNamedAndStillHasNamespaces() throws Exception {
        assertThat(remedy(report(refusing("ptrace"), java(LANDLOCK)), "landlock"))
                .contains("seccomp profile", "ptrace", "a fake root");
        assertThat(remedy(report(refusing("listener"), java(LANDLOCK)), "landlock"))
                .contains("listener")
                .doesNotContain("CONFIG_SECCOMP_FILTER");

        Map<String, String> auto = report(refusing("ptrace"), java(AUTO));
        assertThat(auto).containsEntry("usable", "true").containsEntry("launch-had", "namespaces");
        assertThat(auto.get("landlock")).contains("ptrace");
    }

    /** Simulated: a file stands for the setting, and a filter for the refusal. */
    @Test
    public void yamasScopeIsNamed() throws Exception {
        List<String> host =
                new ArrayList<>(unshared("mount -t tmpfs none /proc/sys/kernel; mkdir /proc/sys/kernel/yama;"
                        + " echo 3 >/proc/sys/kernel/yama/ptrace_scope" + THEN_JAVA));
        host.addAll(refusing("ptrace"));

        assertThat(remedy(report(host, java(LANDLOCK)), "landlock")).contains("kernel.yama.ptrace_scope is 3");
    }

    @Test
    public void aRootIsToldWhichCapabilityItLacks() throws Exception {
        assumeRoot();
        assertThat(report(withCapabilities("-all,+chown,+setuid,+setgid"), java(LANDLOCK)))
                .containsEntry("launch", OK);

        for (String name : List.of("CHOWN", "SETUID", "SETGID")) {
            assertThat(remedy(
                            report(withCapabilities("-" + name.toLowerCase(Locale.ROOT)), java(LANDLOCK)), "landlock"))
                    .contains("lacks CAP_" + name + ":", "ordinary user");
        }
    }

    @Test
    public void aBindThatARootCallersCommandCannotReachOrWriteIsExplainedWithoutMounts() throws Exception {
        assumeRoot();
        Path inner = Files.createDirectories(scratch.resolve("outer/inner"));
        SandboxPolicy writable = with(Isolation.landlock()).writable(inner).build();

        assertThat(refusal(writable, sh("true")))
                .hasMessageContainingAll(inner.toString(), "uid 65530", "cannot write there", "chown", "host-user")
                .hasMessageNotContaining("mount");

        Files.setAttribute(inner, "unix:uid", Run.HOST_USER);
        output(writable, "touch " + inner + "/control");
        Files.setPosixFilePermissions(inner.getParent(), PosixFilePermissions.fromString("rwx------"));
        assertThat(refusal(writable, sh("true")))
                .hasMessageContainingAll(inner.toString(), "uid 65530", "cannot reach it", "chmod");
    }

    @Test
    public void aFifoInAReadOnlyFolderIsRefusedByName() throws Exception {
        onHost("mkdir data && mkfifo data/fifo");
        SandboxPolicy policy =
                with(Isolation.landlock()).readOnly(scratch.resolve("data")).build();

        assertThat(refusal(policy, sh("true")))
                .hasMessageStartingWith("landlock isolation cannot enforce ")
                .hasMessageContainingAll(scratch + "/data", "FIFO");
        onHost("rm data/fifo");
        output(policy, "ls " + scratch + "/data");
    }

    /** Simulated: the JVM's own folder in /proc has all its files but the maps. */
    @Test
    public void aKernelWithoutUserNamespacesHasLandlockIsolation() throws Exception {
        assumeRoot();
        List<String> host = unshared("""
                mkdir real; mount --bind /proc/$$ real; mount -t tmpfs none /proc/$$
                ln -s "$PWD"/real/* /proc/$$; rm /proc/$$/uid_map /proc/$$/gid_map /proc/$$/exe; ln -s "$1" /proc/$$/exe
                exec "$@"
                """);
        Caller caller = caller(host, List.of(LANDLOCK));

        assertThat(Path.of("/proc/%1$d/root/proc/%1$d/uid_map"
                        .formatted(caller.jvm().pid())))
                .doesNotExist();
        assertThat(caller.run("", "id -u")).isEqualTo("exit 0: " + Run.HOST_USER);
    }

    @Test
    public void aBadDefaultStartsNothingAndFailsTheDoctor() throws Exception {
        Map<String, String> report = report(List.of(), java("-Dcage.isolation=namespace"));

        assertThat(report).containsEntry("usable", "false").doesNotContainKeys("selected", "launch-had");
        assertThat(report.get("launch")).contains("cage.isolation", "not \"namespace\"");
    }

    @Test
    public void theDoctorsStatusAndTheReportFollowTheIsolationThatIsTyped() throws Exception {
        String cage = Probes.compile("refusing") + " namespaces cage ";

        Result namespaces = Typed.run(scratch, cage + "doctor --isolation namespaces");
        assertThat(namespaces.status()).isEqualTo(1);
        assertThat(namespaces.stdout())
                .containsPattern("FAILED +user-namespaces .*\n +fix: use --isolation auto")
                .containsPattern("ok +landlock ");
        assertThat(Typed.output(scratch, cage + "doctor --isolation auto"))
                .contains("sandboxes get landlock")
                .containsPattern("missing +user-namespaces");
        assertThat(Typed.output(scratch, cage + "run --isolation auto --report /dev/stdout true"))
                .contains("\"isolation\": \"landlock\"");
    }

    private static SandboxPolicy.Builder with(Isolation isolation) {
        return SandboxPolicy.builder().isolation(isolation);
    }
}
