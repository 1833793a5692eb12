package cage.itest.contract.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.cli.Typed;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.Test;

/** A process can write its own files in {@code /proc}, and none that reach beyond the sandbox. */
public class WritableProcContract extends ModelBase {
    private static final SandboxPolicy OWN_SESSION =
            SandboxPolicy.builder().newSession(true).build();
    private static final String RENAME = "printf w >/proc/self/comm; cat /proc/$$/comm";

    @Test
    public void aProcessCanNameItself() throws Exception {
        assertThat(output(OWN_SESSION, RENAME)).isEqualTo("w");
        assertThat(output(OWN_SESSION, "sh -c 'printf t >/proc/self/task/$$/comm; cat /proc/$$/comm'; true"))
                .isEqualTo("t");
    }

    @Test
    public void theKernelsSettingsStayReadOnly() throws Exception {
        SandboxPolicy root = Run.isLandlock()
                ? OWN_SESSION
                : OWN_SESSION.toBuilder().user(0, 0).build();
        String script = "s=/proc/sys/kernel/shmmni; before=$(cat $s); echo 7 >$s; test $(cat $s) = $before &&"
                + " find /proc/ -path '/proc/[0-9]*' -prune -o -type f -writable -print 2>/dev/null; " + RENAME;

        assertThat(output(root, script)).isEqualTo("w");
        assertThat(output(root, "cat /proc/sys/kernel/shmmni")).isNotEqualTo("7");
    }

    @Test
    public void theInitStaysTheFirstVictim() throws Exception {
        String script =
                "for f in /proc/$PPID /proc/$PPID/task/$PPID; do echo 0 >$f/oom_score_adj; done; echo up; read line";

        SandboxProcess sandbox = startUp(OWN_SESSION, script);

        assertThat(Files.readString(Path.of("/proc/" + sandbox.pid() + "/oom_score_adj")))
                .isEqualTo("1000\n");
    }

    @Test
    public void theCallersSessionCannotBeReniced() throws Exception {
        assumeProgram("script");
        Path switched = Path.of("/proc/sys/kernel/sched_autogroup_enabled");
        assumeTrue(
                "this kernel has no autogroups",
                Files.exists(switched) && Files.readAllLines(switched).contains("1"));
        // The kernel takes ten such writes a second from all users together.
        write(
                "renice",
                "for try in 1 2 3 4 5; do for p in $PPID self; do test $1$p = bare$PPID || echo 5 >/proc/$p/autogroup; done;"
                        + " grep -q 'nice 5' /proc/self/autogroup && break; sleep 0.11; done 2>/dev/null",
                "rw-r--r--");
        String show = "; cut -d' ' -f2- /proc/self/autogroup";
        String caged = "cage run --ro renice %s sh $PWD/renice caged" + show;

        try (Typed typed = Typed.onTerminal(
                scratch, caged.formatted("") + "; " + caged.formatted("--new-session") + "; sh renice bare" + show)) {
            assertThat(typed.end().stdout().lines()).containsExactly("nice 0", "nice 0", "nice 5");
        }
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses pidNamespace(false)")
    public void itIsReadOnlyWhereTheHostsFilesWouldBeOpen() throws Exception {
        assertThat(output(NO_PID_NAMESPACE.toBuilder().newSession(true).build(), RENAME))
                .isEqualTo("sh");
        // Root's command is then the host's root.
        assertThat(caller(unshared("exec \"$@\"", "--map-root-user"), List.of()).run("new-session", RENAME))
                .startsWith(Run.isRoot() ? "exit 0: sh|" : "exit 0: w");
    }
}
