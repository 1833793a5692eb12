package cage.itest.contract.operations;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.CeilingException;
import cage.api.Changes;
import cage.api.Command;
import cage.api.Diagnosis;
import cage.api.Limit;
import cage.api.PipelineStep;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.Before;
import org.junit.Test;

/** What a ceiling does to real launches. Which policy each key allows is a unit test's matter. */
public class CeilingContract extends CeilingBase {
    private Path work;
    private Path secret;

    @Before
    public void layOut() throws IOException {
        work = handOver(Files.createDirectory(scratch.resolve("work")));
        secret = Files.createDirectory(scratch.resolve("secret"));
        Files.writeString(secret.resolve("file"), "secret");
        handOver(secret);
    }

    @Test
    public void noRouteLeadsPastItAndAChangeAppliesToTheNextLaunch() throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder().writable(secret).build();
        Command touch = Command.of("mktemp", secret + "/XXXXXX");
        String name = uniqueName();
        SandboxProcess open = closing(launcher.open(name, policy));
        SandboxPool pool = closing(launcher.prepare(policy, 1));
        List<ThrowingCallable> routes = List.of(
                () -> launcher.run(policy, touch),
                () -> launcher.start(policy, touch).await(),
                () -> launcher.examine(policy, touch),
                () -> launcher.startPipeline(List.of(PipelineStep.of(DEFAULTS, TRUE), PipelineStep.of(policy, touch)))
                        .get(1)
                        .await(),
                () -> pool.run(touch),
                () -> open.run(touch),
                () -> directory().exec(name, touch).await(),
                () -> launcher.open(policy).close(),
                () -> launcher.prepare(policy, 1).close(),
                () -> launcher.check(policy));

        ceiling("rw = ['work']", "ro = ['secret']");
        routes.forEach(route -> assertRefusedFor("rw", route).hasMessageContaining("line 1"));
        assertThat(secret.toFile().list()).containsExactly("file");
        eventually(() -> assertThat(pool.waiting()).isZero());

        ceiling("rw = ['secret']");
        for (ThrowingCallable route : routes) {
            assertThatCode(route).doesNotThrowAnyException();
        }
        assertThat(secret.toFile().list()).hasSize(8);
    }

    @Test
    public void itsLimitsAndLabelsReachPoliciesThatHaveNoneAndPoolsThatAreOlder() throws Exception {
        SandboxPool pool = closing(launcher.prepare(DEFAULTS, 1));
        Command print = sh("ulimit -n").build();
        ceiling("open-files = 77", "timeout = '1m'", "label = ['site=a']");

        assertThat(pool.run(print).stdoutText()).isEqualTo("77\n");
        assertThat(output(DEFAULTS, "ulimit -n")).isEqualTo("77");
        assertThat(output(SandboxPolicy.builder().openFiles(66).build(), "ulimit -n"))
                .isEqualTo("66");
        assertRefusedFor(
                "open-files",
                () -> launcher.run(SandboxPolicy.builder().openFiles(78).build(), print));
        String name = uniqueName();
        idle(name);
        assertThat(directory().inspect(name).labels()).isEqualTo(Map.of("site", "a"));
        assertThat(endOf(closing(directory().exec(name, TRUE))).succeeded()).isTrue();

        ceiling("timeout = '50ms'");
        Command patient = IDLE.toBuilder().timeout(Duration.ofHours(1)).build();
        assertThat(launcher.run(DEFAULTS, patient).outcome().limit()).contains(Limit.TIMEOUT);
        assertRefusedFor("timeout", () -> directory().exec(name, TRUE));
    }

    @Test
    public void oneThatCannotBeReadRefusesAllAndTheDoctorSaysSo() throws Exception {
        SandboxProcess open = closing(launcher.open(DEFAULTS));
        for (String line : List.of("memroy = '1G'", "memory = 'lots'", "memory = ")) {
            ceiling("timeout = '1m'", line);
            assertThatThrownBy(() -> launcher.run(DEFAULTS, TRUE))
                    .isInstanceOf(CeilingException.class)
                    .hasMessageContaining("ceiling.toml, line 2");
        }
        assertThatThrownBy(() -> open.run(TRUE)).isInstanceOf(CeilingException.class);
        assertThat(launcher.backend().diagnose().usable()).isFalse();

        for (String hopeless : List.of("total-memory = '1G'", "cpus = 8191")) {
            ceiling(hopeless);
            assertThat(launcher.backend().diagnose().usable()).as(hopeless).isFalse();
        }

        Path file = ceiling();

        assertThat(open.run(TRUE).outcome().succeeded()).isTrue();
        assertThat(launcher.backend().diagnose().checks())
                .filteredOn(check -> check.name().equals("ceiling"))
                .filteredOn(Diagnosis.Check::ok)
                .singleElement()
                .satisfies(check -> assertThat(check.detail()).contains(file.toString()));
    }

    @Test
    public void aLinkIsJudgedByWhereItLeads() throws Exception {
        Path link = Files.createSymbolicLink(work.resolve("link"), secret);
        SandboxPolicy policy = SandboxPolicy.builder().readOnly(link).build();

        ceiling("rw = ['work']");
        assertRefusedFor("ro", () -> launcher.run(policy, TRUE));

        ceiling("ro = ['secret']");
        assertThat(output(policy, "cat " + link + "/file")).isEqualTo("secret");
    }

    @Test
    public void anOlderSandboxIsJudgedByWhatItGotAndNotByWhatItsNamesMeanNow() throws Exception {
        Path link = Files.createSymbolicLink(work.resolve("link"), secret);
        String linked = uniqueName();
        String keeping = uniqueName();
        String within = uniqueName();
        SandboxProcess handle = closing(
                launcher.open(linked, SandboxPolicy.builder().readOnly(link).build()));
        closing(launcher.open(keeping, SandboxPolicy.builder().keepEnv("PATH").build()));
        closing(launcher.open(
                within, SandboxPolicy.builder().readOnly(work).env("A", "1").build()));
        Files.delete(link);
        Files.createDirectory(link);

        ceiling("rw = ['work']");

        assertRefusedFor("ro", () -> handle.run(TRUE));
        assertRefusedFor("ro", () -> directory().exec(linked, TRUE));
        assertRefusedFor("keep-env", () -> directory().exec(keeping, TRUE));
        assertThat(endOf(closing(directory().exec(within, TRUE))).succeeded()).isTrue();
    }

    @Test
    public void aLinkThatComesAndGoesNeverShowsWhatIsOutside() throws Exception {
        Path source = work.resolve("way/secret");
        SandboxPolicy policy = SandboxPolicy.builder().readOnly(source).build();

        assertThat(whileTheWayChanges(() -> launcher.run(policy, Command.of("cat", source + "/file"))
                        .stdoutText()))
                .contains("granted")
                .doesNotContain("secret");
    }

    @Test
    @NeedsNamespaces("a copy-on-write folder is a mount")
    public void norDoesItForACopyOnWriteFolder() throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder()
                .copyOnWrite(work.resolve("way/secret"), "/work")
                .build();

        assertThat(whileTheWayChanges(() -> {
                    RunResult result = launcher.run(policy, Command.of("cat", "/work/file"));
                    for (Changes changes : result.changes().stream().toList()) {
                        changes.close();
                    }
                    return result.stdoutText();
                }))
                .contains("granted")
                .doesNotContain("secret");
    }

    /** Launches while work/way is now a folder and now a link to the scratch folder, and returns what was read. */
    private List<String> whileTheWayChanges(Callable<String> launch) throws Exception {
        Path way = work.resolve("way");
        Path folder = work.resolve("folder");
        Files.writeString(Files.createDirectories(folder.resolve("secret")).resolve("file"), "granted");
        handOver(folder);
        Path link = Files.createSymbolicLink(work.resolve("link"), scratch);
        ceiling("rw = ['work']");
        AtomicBoolean done = new AtomicBoolean();
        Future<?> changer = aside(() -> {
            while (!done.get()) {
                for (Path next : List.of(folder, link)) {
                    Files.move(next, way, ATOMIC_MOVE);
                    LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(4_000_000));
                    Files.move(way, next, ATOMIC_MOVE);
                }
            }
            return null;
        });
        List<String> read = new ArrayList<>();
        try {
            while (read.size() < 20 || !read.contains("granted")) {
                try {
                    read.add(launch.call());
                } catch (CeilingException refused) {
                    Thread.sleep(1);
                } catch (SandboxException e) {
                    read.add("failed");
                }
            }
        } finally {
            done.set(true);
            changer.get();
        }
        return read;
    }
}
