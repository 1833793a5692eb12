package cage.itest.contract.names;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Limit;
import cage.api.Outcome;
import cage.api.Redirect;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Operator;
import cage.itest.control.Pids;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.Test;

/** What can be learnt of a sandbox after it has ended. */
public class HistoryContract extends ControlBase {
    private static final Path FOLDER = Path.of("/var/tmp/cage-history-" + Run.uid());
    private static final String KILLED = "[signal 9 (killed)";

    @Test
    public void anAttachedSandboxIsRememberedByItsJvmAndWritesNoFile() throws Exception {
        String name = uniqueName();
        SandboxPolicy labelled = SandboxPolicy.builder().label("team", "a").build();
        Outcome run = launcher.run(name, labelled, sh("exit 4").build()).outcome();
        assertThat(directory().await(name)).isEqualTo(run);

        SandboxProcess handle = idle(name);
        directory().kill(name);

        assertThat(ended(name)).map(info -> info.outcome().orElseThrow()).containsExactly(endOf(handle), run);
        assertThat(directory().await(name)).isEqualTo(endOf(handle));
        assertThat(ended(name).get(1).labels()).containsEntry("team", "a");
        assertThat(filesOf(name)).isEmpty();
    }

    @Test
    public void aDetachedSandboxLeavesAPrivateRecordWithoutValues() throws Exception {
        String name = uniqueName();
        SandboxPolicy policy = SandboxPolicy.builder()
                .label("job", "42")
                .env("TOKEN", "of-the-policy")
                .timeout(Duration.ofMillis(100))
                .build();
        Command command =
                Command.builder("sleep", "300").env("KEY", "of-the-command").build();
        launcher.start(name, policy, command).detach();

        Outcome outcome = directory().await(name);

        assertThat(outcome.limit()).hasValue(Limit.TIMEOUT);
        assertThat(directory().await(name)).isEqualTo(outcome);
        assertThat(ended(name)).singleElement().satisfies(info -> {
            assertThat(info.state()).isEqualTo(SandboxInfo.State.ENDED);
            assertThat(info.outcome()).hasValue(outcome);
            assertThat(info.ended().orElseThrow()).isAfter(info.started().orElseThrow());
            assertThat(info.labels()).containsEntry("job", "42");
            assertThat(info.command()).containsExactly("sleep", "300");
            assertThat(info.policy()).containsKey("timeout");
        });
        Path file = FOLDER.resolve(name);
        assertThat(Files.getPosixFilePermissions(file)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
        assertThat(Files.readString(file, ISO_8859_1)).contains("TOKEN").doesNotContain("of-the-");
    }

    @Test
    public void neitherAQuickEndNorAQuickKillRacesWithTheRecord() throws Exception {
        Caller other = jvmOnTheOtherBackend();
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            String name = nameKilledAfterwards();
            for (int round = 0; round < 12; round++) {
                SandboxProcess quick =
                        launcher.start(name, policy, sh("exit " + round).build());
                if (round % 3 == 0) {
                    endOf(quick);
                }
                quick.detach();
                assertThat(other.ask("await", name)).startsWith("[exit " + round + ",");

                launcher.start(name, policy, IDLE).detach();
                directory().kill(name);
                assertThat(ended(name)).hasSize(2 * round + 2);
                assertThat(other.ask("await", name)).startsWith(policy.pidNamespace() ? KILLED : "[signal 9,");
            }
        }
    }

    @Test
    public void aPoolsSandboxLeavesOneByEitherWayIn() throws Exception {
        SandboxPool pool = closing(launcher.prepare(DEFAULTS, 1));
        for (Redirect output : List.of(Redirect.discard(), Redirect.to(scratch.resolve("out")))) {
            String name = nameKilledAfterwards();
            pool.start(name, Command.builder("sleep", "300").stdout(output).build())
                    .detach();

            directory().terminate(name);

            assertThat(directory().await(name).signal()).hasValue(SIGTERM);
            assertThat(filesOf(name)).hasSize(1);
        }
    }

    @Test
    public void aCollectedHandleLeavesOne() throws Exception {
        String name = nameKilledAfterwards();
        launcher.start(name, DEFAULTS, IDLE);

        eventually(() -> {
            System.gc();
            assertThat(filesOf(name)).hasSize(1);
        });
        directory().terminate(name);

        assertThat(directory().await(name).signal()).hasValue(SIGTERM);
    }

    @Test
    public void whenItsJvmIsKilledAnUntiedSandboxLeavesOneAndATiedOneDoesNot() throws Exception {
        Caller caller = otherJvm();
        String terminated = nameKilledAfterwards();
        String killed = nameKilledAfterwards();
        String tied = nameKilledAfterwards();
        caller.ask("start", terminated, "exec sleep 300");
        long supervisor = pidIn(caller.ask("start", killed, "exec sleep 300"));
        caller.ask("tie");
        caller.ask("start", tied, "exec sleep 300");
        assertThat(filesOf(killed)).isEmpty();

        kill(caller);
        directory().terminate(terminated);
        eventually(() -> assertThat(FOLDER.resolve(killed)).isNotEmptyFile());
        Pids.signal("KILL", supervisor);
        eventually(() -> assertThat(Stream.of(terminated, killed, tied))
                .allSatisfy(name -> assertThat(NameSockets.bound(name)).isEmpty()));

        assertThat(ended(terminated)).hasSize(1);
        assertThat(directory().await(terminated).signal()).hasValue(SIGTERM);
        assertThat(directory().await(killed).killed()).isTrue();
        assertThat(ended(killed).get(0).ended()).as("a time that nobody saw").isEmpty();
        assertThat(filesOf(tied)).isEmpty();
    }

    @Test
    public void anAttachedEndHidesTheNamesOlderRecordFromEveryJvm() throws Exception {
        String name = uniqueName();
        Caller other = otherJvm();
        launcher.start(name, DEFAULTS, sh("exit 1").build()).detach();
        assertThat(other.ask("await", name)).startsWith("[exit 1,");

        launcher.run(name, DEFAULTS, sh("exit 2").build());

        assertThat(directory().await(name).exitCode()).hasValue(2);
        assertThat(other.ask("await", name))
                .startsWith("NoSuchSandboxException")
                .contains("left no record");
        assertThat(other.ask("ended", name)).isEqualTo("[exit 1]");

        other.ask("detach", name, "exit 3");
        assertThat(directory().await(name).exitCode()).hasValue(3);
    }

    @Test
    public void aCommandCannotReachTheRecordsThroughAFolderThatHoldsThem() throws Exception {
        Path system = Files.createDirectory(scratch.resolve("system"));
        Path folder = system.resolve(FOLDER.getFileName());
        String name = nameKilledAfterwards();
        Caller caller = operatorWithFolder(system);
        caller.ask("detach", name, "exit 5");
        String recorded = caller.ask("await", name);

        caller.ask("set", "rw", system.toString());
        String attack = "cd %s && touch control; cat %2$s/%3$s > read; echo > %2$s/forged; rm -rf %2$s; mv %2$s moved"
                .formatted(system, folder, name);
        String launch = caller.ask("detach", name + "-attack", attack);

        if (Run.isLandlock()) {
            assertThat(launch).contains("it holds cage's own");
        } else {
            caller.ask("await", name + "-attack");
            assertThat(system.resolve("control")).exists();
            assertThat(system.resolve("read")).isEmptyFile();
            assertThat(folder.toFile().list()).containsOnly(name, name + "-attack");
        }
        assertThat(caller.ask("await", name)).isEqualTo(recorded).startsWith("[exit 5,");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses a bind that holds the history")
    public void norByRenamingAFolderAboveThem() throws Exception {
        Path top = Files.createDirectory(scratch.resolve("top"));
        Path system = Files.createDirectories(top.resolve("above/system"));
        Files.createDirectory(top.resolve("control"));
        String name = nameKilledAfterwards();
        Caller caller = operatorWithFolder(system);
        caller.ask("detach", name, "exit 5");

        caller.ask("set", "rw", top + ":/top");
        caller.ask("detach", name + "-attack", "cd /top; mv control moved; mv above/system above/old; mv above old");
        caller.ask("await", name + "-attack");

        assertThat(top.toFile().list()).containsOnly("moved", "above");
        assertThat(caller.ask("await", name)).startsWith("[exit 5,");
        caller.ask("set", "allow-syscalls", "namespaces");
        assertThat(caller.ask("detach", name + "-nested", "true")).contains("holds cage's own");
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses rootfs")
    public void norThroughARootThatHoldsThem() throws Exception {
        Path root = busyboxRoot();
        Path system = Files.createDirectory(root.resolve("system"));
        Files.createFile(system.resolve("control"));
        String name = nameKilledAfterwards();
        Caller caller = operatorWithFolder(system);
        caller.ask("detach", name, "exit 5");

        caller.ask("set", "rootfs", root.toString());
        String script = "cat /system/control || exit 9; cat /system/%s/%s".formatted(FOLDER.getFileName(), name);
        caller.ask("detach", name + "-attack", script);

        assertThat(caller.ask("await", name + "-attack")).startsWith("[exit 1,");
        assertThat(system.resolve(FOLDER.getFileName()).resolve(name)).isNotEmptyFile();
    }

    @Test
    public void theRecordsCannotBeMountedOrReachedThroughTheInit() throws Exception {
        String name = uniqueName();
        launcher.start(name, DEFAULTS, TRUE).detach();
        directory().await(name);

        for (Path source : List.of(FOLDER, FOLDER.resolve(name))) {
            assertThatThrownBy(
                            () -> run(SandboxPolicy.builder().readOnly(source).build(), "true"))
                    .isInstanceOf(SandboxException.class)
                    .hasMessageContaining("history");
        }
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            String script =
                    "for f in %s $(seq -f /proc/$PPID/fd/%%g 0 40) /proc/self/fd/*; do cat $f/%s; done; echo tried";
            assertThat(output(policy, script.formatted(FOLDER, name))).isEqualTo("tried");
        }
    }

    @Test
    public void aFolderThatIsNotPrivateIsNotUsedAndFailsNoLaunch() throws Exception {
        Path system = Files.createDirectory(scratch.resolve("system"));
        Path open = Files.createDirectory(system.resolve(FOLDER.getFileName()));
        Files.setPosixFilePermissions(open, PosixFilePermissions.fromString("rwxrwxrwx"));
        String name = nameKilledAfterwards();
        Caller caller = operatorWithFolder(system);

        assertThat(caller.ask("detach", name, "sleep 300")).isEqualTo("done");
        assertThat(caller.ask("kill", name)).isEqualTo("done");

        assertThat(caller.ask("await", name)).contains("its outcome is unknown");
        assertThat(open).isEmptyDirectory();
    }

    @Test
    public void theLargestDescriptionKeepsAllItsLabels() throws Exception {
        String wide = "\u20ac";
        SandboxPolicy.Builder builder = SandboxPolicy.builder();
        for (int i = 0; i < 32; i++) {
            builder.label("k".repeat(62) + (10 + i), wide.repeat(255));
        }
        for (int i = 0; i < 200; i++) {
            builder.env("V".repeat(200) + i, "");
        }
        SandboxPolicy policy = builder.build();
        String name = nameKilledAfterwards();
        launcher.start(name, policy, Command.of("sh", "-c", "sleep 300", wide.repeat(9000)))
                .detach();

        SandboxInfo running = directory().inspect(name);
        directory().terminate(name);
        directory().await(name);

        assertThat(List.of(running, ended(name).get(0))).allSatisfy(info -> {
            assertThat(info.labels()).hasSize(32).isEqualTo(policy.labels());
            assertThat(info.policyIsWhole()).isFalse();
        });
    }

    private Caller operatorWithFolder(Path system) throws IOException {
        return callerOf(List.of(), ChildJvm.command(List.of("-Dcage.system.dir=" + system), Operator.class, backend));
    }

    private List<SandboxInfo> ended(String name) throws SandboxException {
        return directory().ended().stream()
                .filter(info -> info.name().equals(name))
                .toList();
    }

    private static List<String> filesOf(String name) {
        return List.of(FOLDER.toFile().list((folder, file) -> file.split("~")[0].equals(name)));
    }
}
