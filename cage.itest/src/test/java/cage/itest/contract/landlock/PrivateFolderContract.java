package cage.itest.contract.landlock;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.Test;

/** The private folder is on the host's disk, so cage itself has to bound it and to remove it. */
public class PrivateFolderContract extends GuardBase {
    /** Ways to hold {@code $1} bytes. Each then prints "ready" and ends with its stdin. */
    private static final List<String> HOARDS = Stream.of(
                    "head -c $1 /dev/zero >/tmp/f",
                    "head -c $1 /dev/zero >/var/tmp/f",
                    "head -c $1 /dev/zero >/dev/shm/f",
                    "head -c $1 /dev/zero | split -b 65536 - $HOME/f",
                    "fallocate -l $1 f",
                    "exec 3>f; rm f; head -c $1 /dev/zero >&3",
                    "mkdir -p a/b; exec 3>a/b/f; chmod 0 a/b a; head -c $1 /dev/zero >&3; exec 3>&-",
                    "mkdir a; chmod 300 a; head -c $1 /dev/zero >a/f",
                    "d=$(printf 'd/%.0s' $(seq 300)); mkdir -p $d; head -c $1 /dev/zero >$d/f",
                    "d=$(printf '%0200d' 0); for i in $(seq 25); do mkdir $d; cd -P $d; done 2>&-; head -c $1 /dev/zero >f",
                    "exec $0 map $1")
            .map(script -> script + "; echo ready; cat")
            .toList();

    /** Root removes it as its owner, and a change of ids must not close the new sandbox to a root that cannot trace. */
    @Test
    public void aJvmsFirstLaunchRemovesOneThatWasLeftBehind() throws Exception {
        Path inUse = temporaryFolderOf(closing(launcher.open(DEFAULTS))).getParent();
        Path left = Files.createDirectory(inUse.resolveSibling(uniqueName()));
        Files.writeString(left.resolve("file"), "left");
        for (Path folder : List.of(handOver(left), inUse)) {
            Files.setLastModifiedTime(folder, FileTime.fromMillis(0));
        }
        String name = nameKilledAfterwards();
        Caller other =
                Run.isRoot() ? otherJvm(assumeProgram("setpriv").toString(), "--bounding-set=-sys_ptrace") : otherJvm();

        pidIn(other.ask("start", name, "sleep 60"));

        eventually(() -> assertThat(left).doesNotExist());
        assertThat(inUse).exists();
        assertThat(other.ask("exec-and-wait", name, "true")).isEqualTo("exit 0");
    }

    @Test
    public void itIsRemovedWhateverItHoldsAndNoLinkIsFollowed() throws Exception {
        Path kept = folder("kept");
        handOver(Files.writeString(kept.resolve("file"), "kept"));
        Map<Path, Object> before = stateOf(kept);
        List<String> litter = probe("outlast", "litter", kept);
        for (boolean supervisorDies : List.of(false, true)) {
            SandboxProcess sandbox = start(showing(litter, SandboxPolicy.builder()), afterPrintingTmpdir(litter));
            Path own = privateFolderOf(sandbox);
            ready(sandbox);

            if (supervisorDies) {
                HostProcess.of(sandbox).signal("KILL");
            } else {
                sandbox.getOutputStream().close();
            }
            endOf(sandbox);

            assertThat(own).doesNotExist();
            assertThat(changedIn(kept, before)).isEmpty();
        }
    }

    @Test
    public void aLaunchThatIsRefusedOrFailsLeavesNone() throws Exception {
        Path system = Files.createDirectory(scratch.resolve("system"));
        Path folders = system.resolve("cage-private-" + Run.uid());
        Caller caller = caller(List.of(), List.of("-Dcage.system.dir=" + system));

        assertThat(caller.run("", "echo $TMPDIR")).contains(": " + folders + "/");
        assertThat(caller.run("host-network", "true")).contains("cannot enforce");
        assertThat(caller.run("directory=/missing", "true")).contains("Exception");
        assertThat(caller.run("ro=" + scratch.resolve("missing"), "true")).contains("Exception");
        assertThat(caller.ask("run", "", "missing")).startsWith("CommandNotFoundException");

        assertThat(folders).isEmptyDirectory();
    }

    @Test
    public void itsSizeIsLimitedHoweverItIsFilled() throws Exception {
        Map<String, SandboxProcess> hoarders = new LinkedHashMap<>();
        for (String hoard : HOARDS) {
            hoarders.put(hoard, hoarding(hoard, 8 * MIB));
        }
        for (Map.Entry<String, SandboxProcess> hoarder : hoarders.entrySet()) {
            assertThat(hoarder.getValue()
                            .await(Run.scaled(Duration.ofSeconds(20)))
                            .flatMap(Outcome::limit))
                    .as(hoarder.getKey())
                    .contains(Limit.COW_SIZE);
        }
    }

    @Test
    public void belowTheLimitTheSameWorkSucceeds() throws Exception {
        for (String hoard : HOARDS) {
            SandboxProcess sandbox = ready(hoarding(hoard, MIB));
            sandbox.getOutputStream().close();

            assertThat(endOf(sandbox)).as(hoard).matches(Outcome::succeeded);
        }
    }

    private SandboxProcess hoarding(String script, long bytes) throws Exception {
        List<String> probe = probe("outlast", bytes);
        return start(
                showing(probe, SandboxPolicy.builder().cowSize(4 * MIB)),
                Command.builder(joined(List.of("sh", "-ec", script), probe)));
    }
}
