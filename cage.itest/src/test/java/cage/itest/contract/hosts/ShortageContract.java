package cage.itest.contract.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.SandboxListener;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.CallerMain;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.Test;

/** Hosts that run out of something. A launch says what, leaves nothing behind, and works once there is enough. */
public class ShortageContract extends ModelBase {
    private static final int STRANGER = 12_398;
    private static final String RAN = "exit 0: ran";

    @Test
    @NeedsNamespaces("it is about the limits on namespaces")
    public void eachLimitOnNamespacesIsNamed() throws Exception {
        // The settings belong to the user namespace that writes them.
        Caller caller = caller(assumeProgram("unshare").toString(), "--map-root-user");

        for (String kind : List.of("user", "pid", "mnt", "ipc", "uts", "cgroup", "net")) {
            setLimit(caller, kind, 0);
            assertThat(caller.run("", "echo ran"))
                    .startsWith("SandboxUnavailableException")
                    .contains("user.max_" + kind + "_namespaces above 0");
            setLimit(caller, kind, 1000);
            assertThat(caller.run("", "echo ran")).isEqualTo(RAN);
        }
        assertNoProcessIsLeft(caller);

        caller.start("", "read line");
        // Each mount that is not yet attached counts as a mount namespace, so this one runs out at a later step.
        for (String kind : List.of("user", "mnt")) {
            setLimit(caller, kind, kind.equals("user") ? 1 : 2);
            assertThat(caller.run("", "echo ran")).contains("a limit on namespaces is used up");
            setLimit(caller, kind, 1000);
        }
        assertThat(caller.run("", "echo ran")).isEqualTo(RAN);
    }

    @Test
    public void theLimitOnProcessesIsNamedWhicheverThreadOrProcessMeetsIt() throws Exception {
        write("META-INF/services/" + SandboxListener.class.getName(), CrowdedCaller.class.getName(), "rw-r--r--");
        List<String> host = new ArrayList<>();
        if (Run.isRoot()) {
            // The kernel exempts root.
            Files.setAttribute(scratch, "unix:uid", STRANGER);
            String setpriv = assumeProgram("setpriv").toString();
            host.addAll(List.of(setpriv, "--reuid=" + STRANGER, "--regid=" + STRANGER, "--clear-groups"));
        }
        // In a user namespace of its own, the user's other processes do not count.
        host.addAll(List.of("unshare", "--map-current-user", "prlimit", "--nproc=" + CrowdedCaller.LIMIT));
        List<String> java =
                ChildJvm.command(List.of("-Xlog:disable", "-Djava.io.tmpdir=" + scratch), CrowdedCaller.class);
        java.replaceAll(word -> word.contains("/lib/*") ? word + ":" + scratch : word);
        Caller caller = callerOf(host, java);

        for (String request : List.of("run", "pool", "run")) {
            List<String> answers = List.of(caller.ask(request).split("\\|"));

            assertThat(answers).hasSizeGreaterThan(1).endsWith("exit 7");
            assertThat(answers.subList(0, answers.size() - 1))
                    .allSatisfy(answer -> assertThat(answer).containsPattern("^Sandbox.*ulimit -u|^exit 7$"))
                    .anyMatch(answer -> answer.startsWith("Sandbox"));
            eventually(() -> assertThat(caller.jvm().named("cage-init")).isEmpty());
        }
    }

    @Test
    public void aFullDiskIsNamedOrShowsInTheResult() throws Exception {
        // The distribution has its native files ready, so this takes the jars away from them.
        onHost("mkdir jars disk && cp " + Run.distribution() + "/lib/*.jar jars");
        List<String> java =
                ChildJvm.onJars(scratch + "/jars/*", List.of("-Dcage.tmpdir=" + scratch + "/disk"), CallerMain.class);
        String fill = "mount -t tmpfs -o size=1m none disk; head -c 1M /dev/zero >disk/filler; exec \"$@\"";
        Caller caller = callerOf(unshared(fill), java);
        String disk = "/proc/" + caller.jvm().pid() + "/root" + scratch + "/disk";

        assertThat(caller.run("", "echo ran"))
                .startsWith("SandboxUnavailableException")
                .contains("No space left", "cage.tmpdir");
        assertThat(onHost("ls -A " + disk + " && rm " + disk + "/filler")).isEqualTo("filler");
        assertThat(caller.run("", "echo ran")).isEqualTo(RAN);

        onHost("cat /dev/zero >" + disk + "/filler || true");
        assertThat(caller.run("stdout=disk/out", "echo lost")).isEqualTo("exit 0 (output lost):");
        onHost("rm " + disk + "/filler");
        assertThat(caller.run("stdout=disk/out", "echo kept")).isEqualTo("exit 0:");
        assertThat(onHost("cat " + disk + "/out")).isEqualTo("kept");
        assertNoProcessIsLeft(caller);
    }

    /** A layer cannot lie on a tmpfs, and only root can mount a disk. */
    @Test
    @NeedsNamespaces("a copy-on-write folder is a mount")
    public void aLayerThatDoesNotFitIsRefusedAndRemoved() throws Exception {
        assumeRoot();
        assumeTrue("there are no loop devices", Files.exists(Path.of("/dev/loop-control")));
        onHost("mkdir disk source && truncate -s 1M image && " + assumeProgram("mkfs.ext4")
                + " -qb 1024 -O ^has_journal image");
        Caller caller = caller(
                unshared("mount -o loop image disk; mkdir disk/layers; exec \"$@\""),
                List.of("-Dcage.layer.dir=" + scratch + "/disk/layers"));
        String disk = "/proc/" + caller.jvm().pid() + "/root" + scratch + "/disk";
        onHost("cat /dev/zero >%1$s/filler || sync -f %1$s; cat /dev/zero >>%1$s/filler || true".formatted(disk));

        String answer;
        int refusals = 0;
        for (; (answer = caller.run("cow=source=/d", "echo ran")).startsWith("Sandbox"); refusals++) {
            assertThat(answer).containsPattern("No space left|free space");
            assertThat(onHost("truncate -s -1K %1$s/filler; ls %1$s/layers".formatted(disk)))
                    .isEmpty();
        }
        assertThat(refusals).isPositive();
        assertThat(answer).isEqualTo(RAN);
        assertNoProcessIsLeft(caller);
    }

    @Test
    public void aReportThatDoesNotFitIsAFailureOfCage() throws Exception {
        String script = """
                mkdir disk; mount -t tmpfs -o size=64k none disk; head -c 64K /dev/zero >disk/filler
                "$@" || echo "status $?"
                find disk -type f -size +0
                """;
        List<String> command = new ArrayList<>(unshared(script));
        command.addAll(List.of(Run.cageCommand().toString(), "run", "--backend", backend));
        command.addAll(List.of("--report", "disk/report.json", "true"));

        List<String> lines = spawn(new ProcessBuilder(command).redirectErrorStream(true))
                .inputReader()
                .lines()
                .toList();

        assertThat(lines).hasSize(3).endsWith("status 125", "disk/filler");
        assertThat(lines.get(0)).contains("report.json", "No space left");
    }

    @Test
    public void anInitThatCannotBeExecutedLeavesNoZombie() throws Exception {
        Caller caller = caller(Probes.compile("refusing").toString(), "execveat");

        assertThat(caller.run("", "true")).contains("start the init: EPERM");
        assertNoProcessIsLeft(caller);
    }

    private void setLimit(Caller caller, String kind, int limit) throws Exception {
        onHost("nsenter --user --preserve-credentials --target %d sh -c 'echo %d >/proc/sys/user/max_%s_namespaces'"
                .formatted(caller.process().pid(), limit, kind));
    }

    private static void assertNoProcessIsLeft(Caller caller) throws InterruptedException {
        eventually(() -> assertThat(caller.jvm().tree())
                .extracting(HostProcess::name)
                .isSubsetOf("java", "cage-helper")
                .doesNotHaveDuplicates());
    }
}
