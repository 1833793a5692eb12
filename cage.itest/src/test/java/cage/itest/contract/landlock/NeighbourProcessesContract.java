package cage.itest.contract.landlock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import cage.itest.harness.Probes;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.Test;

/**
 * A command reaches no process outside its sandbox, although they may have its uid. All targets are in a PID namespace
 * that the test makes: a caller, its helper, a plain process, a second sandbox, and both supervisors and wardens.
 */
public class NeighbourProcessesContract extends GuardBase {
    private static final String PROBE = "reach-process";

    /** Tells what reached the shell that runs the probe. */
    private static final String WITNESS = "trap 'echo signalled' USR1; \"$@\" >/dev/null; nice; ionice";

    @Test
    public void noSignalLeavesTheSandbox() throws Exception {
        outside(probe(PROBE, "signals", "child"))
                .except("kill-behind-own-filter")
                .assertDone();
        inside(probe(PROBE, "signals", "child")).except("(pidfd|owner).*").assertDone();

        new Street().aimAtAll("signals").assertRefused();
    }

    @Test
    public void nothingOutsideCanBeTracedOrMeasured() throws Exception {
        outside(probe(PROBE, "inspection", "child")).supported().assertDone();
        inside(probe(PROBE, "inspection", "child"))
                .only("get-.*|clock.*")
                .except("get-group-priority")
                .assertDone();

        new Street().aimAtAll("inspection").assertRefused();
    }

    @Test
    public void procShowsOnlyMembers() throws Exception {
        outside(probe(PROBE, "proc", "child")).assertDone();
        inside(probe(PROBE, "proc", "child"))
                .only("cmdline|stat.*|comm|list.*|link-(exe|cwd|fd/0)|by-(task|slashes|dirfd.*|cwd.*|link.*)")
                .assertDone();

        new Street().aimAtAll("proc").assertRefused();
    }

    @Test
    public void nothingOutsideCanBeSlowedOrLimited() throws Exception {
        outside(probe(PROBE, "settings", "child")).assertDone();
        inside(probe(PROBE, "settings", "child")).except("proc-.*|.*-group").assertDone();
        HostProcess control = HostProcess.of(spawn(plain(List.of("sleep", "300"))));
        eventually(() -> assertThat(control.name()).isEqualTo("sleep"));
        Map<String, String> before = settingsOf(control);
        outside(probe(PROBE, "settings", "control:%1$d:%1$d:%1$d".formatted(control.pid())));
        assertThat(settingsOf(control)).allSatisfy((setting, value) -> {
            if (!setting.equals("processors") || Runtime.getRuntime().availableProcessors() > 1) {
                assertThat(value).as(setting).isNotEqualTo(before.get(setting));
            }
        });

        new Street().aimAtAll("settings").assertRefused();
    }

    @Test
    public void theCommandsOwnGroupHoldsOnlyMembers() throws Exception {
        List<String> witnessed = joined(List.of("sh", "-c", WITNESS, "sh"), probe(PROBE, "own-group"));
        assertThat(outputOf(plain(witnessed)).lines()).containsExactly("signalled", "19", "idle");

        assertThat(new Street().attempt("own-group", "").only("kill.*").rows())
                .containsOnly(entry("kill", Answers.DONE), entry("kill-upper", Answers.DONE));
    }

    @Test
    public void everyProcessOfTheUserMeansNoneOutside() throws Exception {
        List<String> witnessed = joined(List.of("sh", "-c", WITNESS, "sh"), probe(PROBE, "everyone"));
        List<String> control = joined(inPidNamespace("\"$@\""), joined(asCommandsUser(), witnessed));
        assertThat(outputOf(new ProcessBuilder(control)).lines()).containsExactly("signalled", "19", "idle");

        new Street().attempt("everyone", "").assertAll("done|EPERM|ESRCH");
    }

    private Map<String, String> settingsOf(HostProcess process) throws Exception {
        String stat = process.file("stat");
        String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ");
        return Map.of(
                "nice", fields[16],
                "scheduler", fields[38],
                "processors", process.status("Cpus_allowed_list"),
                "limits", process.file("limits"),
                "oom", process.file("oom_score_adj"),
                "io", onHost("ionice -p " + process.pid()));
    }

    /** The targets, and the sandbox that aims at them. It waits for its orders, which hold its supervisor's pid. */
    private final class Street {
        private final Map<String, HostProcess> targets = new LinkedHashMap<>();
        private final Caller caller;

        Street() throws Exception {
            String bystander = String.join(" ", asCommandsUser()) + " setsid sleep 300 & ";
            caller = caller(inPidNamespace(bystander + "setsid \"$@\""), List.of());
            targets.put("caller", caller.jvm());
            targets.put(
                    "plain",
                    awaitNamed(HostProcess.of(caller.process()), "sleep", 1).get(0));

            HostProcess neighbour = launch("neighbours-", "", "exec sleep 300");
            targets.put("neighbour", awaitNamed(neighbour, "sleep", 1).get(0));
            caller.jvm().named("cage-helper").forEach(helper -> targets.put("helper", helper));

            onHost("mkfifo orders");
            Path probe = Probes.compile(PROBE);
            launch(
                    "",
                    sharingScratchOptions() + " ro=" + probe,
                    "trap : USR1; " + probe + " $(cat orders) >answers; echo $?; exec sleep 300");
        }

        Answers aimAtAll(String table) throws Exception {
            StringBuilder words = new StringBuilder();
            targets.forEach((name, target) -> words.append(" %s:%s:%s:%s"
                    .formatted(
                            name,
                            innermost(target, "NSpid"),
                            innermost(anotherThreadOf(target), "NSpid"),
                            innermost(target, "NSpgid"))));
            Answers answers = attempt(table, words.toString());
            targets.keySet()
                    .forEach(name -> assertThat(answers.only(name + ":.*").rows())
                            .as(name)
                            .isNotEmpty());
            return answers;
        }

        /** Returns the answers, once it has seen that all targets are as they were. */
        Answers attempt(String table, String arguments) throws Exception {
            Map<String, Object> before = state();
            Files.writeString(scratch.resolve("orders"), table + arguments);
            String status = caller.ask("read");

            String answers = Files.readString(scratch.resolve("answers"));
            assertThat(targets.values()).as(answers).allMatch(target -> target.isAlive() && !target.isStopped());
            assertThat(state()).as(answers).containsExactlyEntriesOf(before);
            assertThat(status).isEqualTo("0");
            return Answers.parse(answers);
        }

        private Map<String, Object> state() throws Exception {
            Map<String, Object> state = new LinkedHashMap<>();
            for (Map.Entry<String, HostProcess> target : targets.entrySet()) {
                HostProcess process = target.getValue();
                // SIGUSR1 waits here in a process that blocks it.
                boolean signalled = (Long.parseUnsignedLong(process.status("ShdPnd"), 16) & 1 << 9) != 0;
                state.put(target.getKey(), List.of(settingsOf(process), process.group(), signalled));
            }
            return state;
        }

        private HostProcess launch(String prefix, String options, String script) throws Exception {
            String pid = Long.toString(pidIn(caller.ask("start", options, "sh", "-c", script)));
            HostProcess supervisor = HostProcess.of(caller.process()).tree().stream()
                    .skip(1)
                    .filter(process -> innermost(process, "NSpid").equals(pid))
                    .findFirst()
                    .orElseThrow();
            HostProcess warden = supervisor.parent();
            targets.put(prefix + "supervisor", supervisor);
            targets.put(prefix + "warden", warden);
            // The end of the namespace would kill the warden before it has removed the private folder.
            closing(() -> {
                supervisor.signal("KILL");
                awaitEnd(warden);
            });
            return supervisor;
        }
    }

    /** A number as the test's PID namespace knows it. */
    private static String innermost(HostProcess process, String key) {
        return process.status(key).replaceFirst(".*\t", "");
    }

    /** A JVM's second thread runs its main method. A process with one thread gives itself. */
    private static HostProcess anotherThreadOf(HostProcess process) {
        return Stream.of(Path.of("/proc/" + process.pid() + "/task").toFile().list())
                .skip(1)
                .findFirst()
                .map(thread -> HostProcess.of(Long.parseLong(thread)))
                .orElse(process);
    }
}
