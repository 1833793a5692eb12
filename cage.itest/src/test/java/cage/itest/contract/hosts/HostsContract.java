package cage.itest.contract.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.itest.harness.ChildJvm;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.Test;

/** Hosts that refuse something, each made around a JVM of its own. The doctor and a launch give the same remedy. */
public class HostsContract extends HostsBase {
    @Test
    public void aPlainHostPasses() throws Exception {
        assertThat(report(List.of(), java()))
                .containsEntry("usable", "true")
                .containsEntry("user-namespaces", OK)
                .containsEntry("seccomp", OK)
                .containsEntry("landlock", OK)
                .containsEntry("proc", OK)
                .containsEntry("selected", Run.isolation())
                .containsEntry("launch", OK);
    }

    @Test
    @NeedsNamespaces("it is about a host that forbids namespaces")
    public void aSeccompProfileLikeDockersIsNamed() throws Exception {
        assertThat(remedy(report(refusing("namespaces"), java()), "user-namespaces"))
                .contains("Docker", "seccomp=unconfined");
    }

    @Test
    public void aMissingDefaultCgroupIsNamed() throws Exception {
        Map<String, String> report = report(List.of(), java("-Dcage.cgroup=" + scratch.resolve("absent")));

        assertThat(report).containsEntry("usable", "false").doesNotContainKey("user-namespaces");
        assertThat(report.get("cgroup")).contains("delegate");
        assertThat(report.get("launch")).endsWith(report.get("cgroup"));
    }

    @Test
    public void withoutSeccompNothingRuns() throws Exception {
        assertThat(remedy(report(refusing("seccomp"), java()), "seccomp")).contains("CONFIG_SECCOMP_FILTER");
    }

    @Test
    @NeedsNamespaces("it is about a host that forbids namespaces")
    public void switchedOffUserNamespacesAreNamed() throws Exception {
        // The setting belongs to the user namespace that writes it.
        List<String> host = unshared("echo 0 >/proc/sys/user/max_user_namespaces" + THEN_JAVA, "--map-root-user");

        assertThat(remedy(report(host, java()), "user-namespaces")).contains("user.max_user_namespaces above 0");
    }

    @Test
    @NeedsNamespaces("a fresh /proc is a mount")
    public void aMaskedProcLeavesAPolicyWithoutOne() throws Exception {
        Map<String, String> report = report(unshared("mount --bind /dev/null /proc/uptime" + THEN_JAVA), java());

        assertThat(report.get("proc")).contains("no-proc", "systempaths=unconfined");
        assertThat(report.get("launch")).endsWith(report.get("proc"));
        assertThat(report).containsEntry("usable", "true").containsEntry("launch-without-proc", OK);
    }

    /** Simulated: a file stands for the setting, and a filter for the refusal. */
    @Test
    @NeedsNamespaces("it is about a host that forbids namespaces")
    public void appArmorsRestrictionIsNamedWithAProfileThatShips() throws Exception {
        List<String> host = new ArrayList<>(unshared("mount -t tmpfs none /proc/sys/kernel;"
                + " echo 1 >/proc/sys/kernel/apparmor_restrict_unprivileged_userns" + THEN_JAVA));
        host.addAll(refusing("capabilities"));

        assertThat(remedy(report(host, java()), "user-namespaces"))
                .contains("AppArmor", "share/apparmor/cage", "cage.native.dir");
        assertThat(Run.distribution().resolve("share/apparmor/cage")).content().contains("/cage-helper ", "userns,");
    }

    @Test
    public void theHelperRunsFromTheFolderThatASettingNames() throws Exception {
        List<String> java = java("-Dcage.native.dir=" + scratch);
        assertThat(remedy(report(List.of(), java), "backend")).contains("lib/native");

        onHost("cp " + Run.distribution() + "/lib/native/$(uname -m)/* " + scratch);
        Map<String, String> report = report(List.of(), java);

        assertThat(report).containsEntry("launch", OK);
        assertThat(report.get("helper")).isEqualTo(backend.equals("helper") ? scratch + "/cage-helper" : null);
    }

    /** The distribution has its native files ready, so this takes the jars away from them. */
    @Test
    public void aNoexecTemporaryFolderIsNamedWithTheSettingThatHelps() throws Exception {
        onHost("cd " + scratch + " && mkdir jars noexec other && cp " + Run.distribution() + "/lib/*.jar jars");
        List<String> host = unshared("mount -t tmpfs -o noexec none noexec" + THEN_JAVA);
        String noexec = "-Djava.io.tmpdir=" + scratch.resolve("noexec");

        Map<String, String> refused = report(host, onBareJars(noexec));
        Map<String, String> helped = report(host, onBareJars(noexec, "-Dcage.tmpdir=" + scratch + "/other"));

        assertThat(remedy(refused, "backend")).contains("cage.tmpdir");
        assertThat(refused.get("launch")).containsPattern("mounted\\s+noexec");
        assertThat(helped).containsEntry("launch", OK);
    }

    @Test
    public void aContainersRootRunsSandboxesWithoutIdMapping() throws Exception {
        assumeRoot();
        Map<String, String> report = report(withCapabilities(DOCKERS_CAPABILITIES), java());

        assertThat(report)
                .containsEntry("usable", "true")
                .containsEntry("launch", OK)
                .containsEntry("overlay", OK);
        assertThat(report.get("id-mapped-mounts")).contains("CAP_SYS_ADMIN");
    }

    /** A search of it could take minutes. Here it would fail, since the command cannot list the folder. */
    @Test
    public void theDoctorDoesNotSearchTheTemporaryFolder() throws Exception {
        assumeRoot();
        onHost("mkdir -m 1733 blind && chown 4242:4242 blind");

        assertThat(report(List.of(), java("-Djava.io.tmpdir=" + scratch.resolve("blind"))))
                .containsEntry("id-mapped-mounts", OK);
    }

    @Test
    @NeedsNamespaces("a copy-on-write folder is a mount")
    public void aContainersRootCanCopyOnWriteAFolderOfTheCommands() throws Exception {
        assumeRoot();
        Path folder = Files.createDirectory(scratch.resolve("folder"));
        Files.setAttribute(folder, "unix:uid", 65_530);
        String cage = String.join(" ", withCapabilities(DOCKERS_CAPABILITIES)) + " " + Run.cageCommand();

        onHost(cage + " run --backend " + backend + " --cow " + folder + ":/w --apply touch /w/new");

        assertThat(folder.resolve("new")).exists();
    }

    /** Simulated: a property stands for the version, and a filter for the refusal. */
    @Test
    @NeedsNamespaces("a copy-on-write folder is a mount")
    public void aKernelWithoutIdMappedLayersIsNamedToRootAlone() throws Exception {
        String policy = "cow=" + Files.createDirectory(scratch.resolve("folder")) + "=/w";
        for (String version : List.of("5.15.0-1-generic", "5.18.19", "5.19.0")) {
            String property = "-Dos.version=" + version;
            String remedy = report(refusing("overlay"), java(property)).get("overlay");

            assertThat(remedy.contains("came with Linux 5.19, and this is " + version))
                    .as(remedy)
                    .isEqualTo(Run.isRoot() && !version.equals("5.19.0"));
            assertThat(caller(refusing("overlay"), List.of(property)).run(policy, "true"))
                    .contains("/w")
                    .endsWith(remedy);
        }
    }

    @Test
    @NeedsNamespaces("it is about the id maps of a user namespace")
    public void aRootThatCannotChangeItsIdsIsToldToBeAnOrdinaryUser() throws Exception {
        assumeRoot();

        assertThat(remedy(report(withCapabilities("-all"), java()), "user-namespaces"))
                .contains("CAP_SETUID", "ordinary user");
    }

    /** The setting belongs to the PID namespace that writes it. */
    @Test
    public void aHostThatRunsNoProgramsFromMemoryWorks() throws Exception {
        assumeRoot();
        assumeTrue("this kernel has no vm.memfd_noexec", Files.exists(Path.of("/proc/sys/vm/memfd_noexec")));
        List<String> host =
                unshared("echo 2 >/proc/sys/vm/memfd_noexec" + THEN_JAVA, "--pid", "--fork", "--mount-proc");

        assertThat(report(host, java())).containsEntry("launch", OK);
    }

    private List<String> onBareJars(String... options) {
        return ChildJvm.onJars(scratch + "/jars/*", List.of(options), DiagnosingCaller.class);
    }
}
