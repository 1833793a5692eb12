package cage.itest.contract.limits;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.ModelBase;
import java.nio.file.Path;
import java.util.List;
import org.junit.Test;

/** Programs that size themselves by the machine's memory see the limit. Where a cgroup is delegated, they run in it. */
public class MemorySeenContract extends ModelBase {
    private static final long MIB = 1 << 20;
    private static final String BY_SYSINFO = "echo $(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE) >> 20))";
    private static final String BY_MEMINFO = "awk '/^MemTotal:/ {print int($2 / 1024)}' /proc/meminfo";
    private static final String BOTH = BY_SYSINFO + "; " + BY_MEMINFO;

    @Test
    public void theLimitIsTheMachinesMemory() throws Exception {
        assertThat(output(limitedTo(96).build(), BOTH)).isEqualTo("96\n96");
        if (!Run.isLandlock()) {
            assertThat(output(limitedTo(96).allowSyscalls(SyscallGroup.DEBUG).build(), BOTH))
                    .isEqualTo("96\n96");
        }
        assertThat(output(limitedTo(96).mountProc(false).build(), BY_SYSINFO)).isEqualTo("96");
        assertThat(output(limitedTo(96).build(), ENVIRONMENT)).isEqualTo(output(DEFAULTS, ENVIRONMENT));
    }

    @Test
    public void aThreadSeesItToo() throws Exception {
        assumeProgram("python3");
        String script = "import os, threading; threading.Thread("
                + "target=lambda: print(os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGESIZE') >> 20)).start()";

        assertThat(output(limitedTo(96).build(), Command.builder("python3", "-c", script)))
                .isEqualTo("96");
    }

    @Test
    public void noLimitAndOneAboveTheHostsMemoryShowTheHosts() throws Exception {
        assertThat(output(DEFAULTS, BOTH)).isEqualTo(onHost(BOTH));
        assertThat(output(limitedTo(1 << 30).build(), BOTH)).isEqualTo(onHost(BOTH));
    }

    @Test
    @NeedsNamespaces("Landlock isolation allows no group of system calls")
    public void aProgramThatMakesItsOwnSandboxSeesItToo() throws Exception {
        SandboxPolicy policy =
                limitedTo(96).allowSyscalls(SyscallGroup.NAMESPACES).build();

        assertThat(output(policy, BOTH + "; unshare -Urpf --mount-proc sh -c '" + BY_SYSINFO + "'"))
                .isEqualTo("96\n96\n96");
    }

    @Test
    @NeedsNamespaces("Landlock isolation cannot start where the host has the only listener")
    public void whereTheHostHasTheOnlyListenerTheKernelAnswers() throws Exception {
        assertThat(caller(Probes.compile("refusing").toString(), "listener").run("memory=" + 96 * MIB, BOTH))
                .isEqualTo("exit 0: " + onHost(BY_SYSINFO) + "|96");
    }

    @Test
    public void sortKeepsWithinIt() throws Exception {
        String script = "seq 1500000 >/tmp/lines && LC_ALL=C sort %s /tmp/lines | tail -n 1";

        assertThat(output(limitedTo(64).build(), script.formatted(""))).isEqualTo("999999");
        assertThat(run(limitedTo(64).build(), script.formatted("-S 1G"))
                        .outcome()
                        .limit())
                .isPresent();
    }

    @Test
    public void aJvmTakesAQuarterAndSaysNothing() throws Exception {
        Path home = Path.of(System.getProperty("java.home"));
        SandboxPolicy policy = limitedTo(512).readOnly(home, home.toString()).build();

        RunResult result = launcher.run(
                policy, Command.of(List.of(home + "/bin/java", "-XX:+PrintCommandLineFlags", "--version")));

        assertThat(result.stdoutText()).contains("-XX:MaxHeapSize=" + 128 * MIB + " ");
        assertThat(result.stderrText()).isEmpty();
    }

    @Test
    public void nodesHeapFits() throws Exception {
        assumeProgram("node");
        String heap = "node -p 'v8.getHeapStatistics().heap_size_limit / 2**20 | 0'";

        assertThat(Long.parseLong(output(limitedTo(512).build(), heap))).isBetween(128L, 500L);
    }

    private static SandboxPolicy.Builder limitedTo(long mebibytes) {
        SandboxPolicy.Builder policy = SandboxPolicy.builder().memory(mebibytes * MIB);
        String delegated = System.getProperty("cage.itest.cgroup");
        return delegated == null ? policy : policy.cgroup(Path.of(delegated));
    }
}
