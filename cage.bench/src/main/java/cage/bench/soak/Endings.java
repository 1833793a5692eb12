package cage.bench.soak;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Cage;
import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.bench.support.Bubblewrap;
import cage.bench.support.Columns;
import cage.bench.support.Processes;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;

/** Kills sandboxes and their callers at random moments, under cage and under bubblewrap, and counts what is left. */
public final class Endings {
    private static final SandboxPolicy TIED =
            SandboxPolicy.builder().stopWithCaller(true).build();
    private static final Duration SETTLING = Duration.ofSeconds(2);

    private Endings() {}

    /** The caller that is killed. Arguments: a backend, or bubblewrap's stdin and command line. */
    public static void main(String[] arguments) throws Exception {
        Callable<Process> start = starter(List.of(arguments));
        List<Process> held = new ArrayList<>(List.of(start.call()));
        System.out.println("launching");
        while (held.size() < 100) {
            held.add(start.call());
        }
    }

    static void compare(List<String> backends, int kills, int deaths, Findings findings) throws Exception {
        Map<String, List<String>> contenders = new LinkedHashMap<>();
        backends.forEach(backend -> contenders.put(backend, List.of(backend)));
        if (!Processes.underLandlock()) {
            contenders.put(Bubblewrap.NAME, bubblewrapLike(backends.get(0)));
        }

        List<List<String>> table = new ArrayList<>();
        table.add(List.of(
                "",
                "waits that returned early, of " + kills,
                "processes left by these kills",
                "processes left by " + deaths + " killed JVMs"));
        for (Map.Entry<String, List<String>> contender : contenders.entrySet()) {
            int early = kill(starter(contender.getValue()), kills);
            int afterKills = sweep();
            for (int i = 0; i < deaths; i++) {
                killCaller(contender.getValue());
            }
            int afterDeaths = sweep();
            findings.expectNoPrivateFolder(contender.getKey() + ", kills");
            table.add(List.of(contender.getKey(), "" + early, "" + afterKills, "" + afterDeaths));
            if (backends.contains(contender.getKey()) && early + afterKills + afterDeaths > 0) {
                findings.add(contender.getKey() + ": a process outlived a kill");
            }
        }
        System.out.print(Columns.align(table));
    }

    private static List<String> bubblewrapLike(String backend) throws Exception {
        ProcessBuilder bubblewrap = Bubblewrap.like(
                        Cage.launcher(backend), Path.of(System.getProperty("java.io.tmpdir")))
                .tiedCommand(Scenarios.TREE);
        List<String> words =
                new ArrayList<>(List.of(bubblewrap.redirectInput().file().toString()));
        words.addAll(bubblewrap.command());
        return words;
    }

    private static Callable<Process> starter(List<String> words) {
        if (words.size() == 1) {
            return () -> Cage.launcher(words.get(0)).start(TIED, Command.of(Scenarios.TREE));
        }
        return new ProcessBuilder(words.subList(1, words.size())).redirectInput(new File(words.get(0)))::start;
    }

    /** Returns how often a program of the sandbox was still alive after the wait. */
    private static int kill(Callable<Process> start, int rounds) throws Exception {
        Set<ProcessHandle> seen = new HashSet<>();
        int early = 0;
        for (int i = 0; i < rounds; i++) {
            Process sandbox = start.call();
            Scenarios.pause(30);
            sandbox.destroyForcibly().waitFor();
            if (seen.addAll(
                    Relatives.all().stream().filter(Endings::isLiveProgram).toList())) {
                early++;
            }
        }
        return early;
    }

    private static boolean isLiveProgram(ProcessHandle process) {
        return Relatives.read(process, "stat").matches("(?s)\\d+ \\((sh|setsid|sleep)\\) [^ZX].*");
    }

    private static void killCaller(List<String> words) throws Exception {
        List<String> arguments = new ArrayList<>(List.of("-XX:TieredStopAtLevel=1", Endings.class.getName()));
        arguments.addAll(words);
        Process caller = Processes.java(arguments.toArray(String[]::new)).start();
        try {
            Findings.expect("launching".equals(caller.inputReader(UTF_8).readLine()), "a caller that did not launch");
            Scenarios.pause(50);
        } finally {
            caller.destroyForcibly().waitFor();
        }
    }

    /** Counts the processes that do not end by themselves, and ends them. */
    private static int sweep() throws InterruptedException {
        List<ProcessHandle> left = Relatives.after(SETTLING, () -> {});
        long stuck = left.stream()
                .filter(process -> !Relatives.read(process, "cmdline").isEmpty())
                .count();
        Relatives.kill(left);
        Relatives.after(Findings.PATIENCE, () -> Relatives.kill(Relatives.all()));
        return (int) stuck;
    }
}
