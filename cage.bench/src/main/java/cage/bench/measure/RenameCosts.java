package cage.bench.measure;

import cage.api.Changes;
import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SyscallGroup;
import cage.bench.measure.Session.Scale;
import cage.bench.support.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Measures the help with renames in a copy-on-write folder, beside the same overlay without it. */
final class RenameCosts {
    private static final int RENAMES = 2000;

    /** Renames a file there and back. */
    private static final String LOOP = """
            #include <stdio.h>
            int main(void) {
                for (int i = 0; i < %d; i += 2)
                    if (rename("here", "there") || rename("there", "here"))
                        return 1;
            }
            """.formatted(RENAMES);

    /** A repository with 1,000 files in ten folders, and a branch that differs in a tenth of them. */
    private static final String CHECKOUT = """
            gcc -O2 -o loop loop.c
            for folder in $(seq 10); do
                mkdir -p src/$folder
                for file in $(seq 100); do seq $folder$file 2000 >src/$folder/$file; done
            done
            git init -qb main; git config user.name bench; git config user.email bench@example.org
            git add .; git commit -qm first
            git checkout -qb other; sed -i 1d src/1/*; git commit -qam second; git checkout -q main
            """;

    /** Prints the nanoseconds of its second argument, without the launch and the first. */
    private static final String TIMER = """
            eval "$1"; start=$EPOCHREALTIME; eval "$2"; end=$EPOCHREALTIME
            echo $(( (${end/[.,]} - ${start/[.,]}) * 1000 ))
            """;

    private final Session session;
    private final SandboxPolicy helped;

    private RenameCosts(Session session, Path folder) {
        this.session = session;
        helped = SandboxPolicy.builder()
                .copyOnWrite(folder, "/w")
                .directory("/w")
                .build();
    }

    static void measure(Session session) throws Exception {
        Path folder = Files.createTempDirectory(session.scratch(), "checkout");
        Files.writeString(folder.resolve("loop.c"), LOOP);
        Processes.finish(new ProcessBuilder("sh", "-ec", CHECKOUT)
                .directory(folder.toFile())
                .start());
        RenameCosts costs = new RenameCosts(session, folder);
        costs.race("file", Scale.CALL, RENAMES, "touch here", "./loop");
        costs.race(
                "git",
                Scale.TIME,
                1e6,
                "git update-index --refresh",
                "git checkout -q other; sed -i 1d src/2/*; git commit -qam third");
        costs.race("forks", Scale.TIME, 1e6, "", "for i in {1..200}; do /bin/true; done");
        // Without the help, mv makes a copy of its own.
        costs.race("folder", Scale.TIME, 1e6, "", "mv src lib");
    }

    /** The init leaves a sandbox with the group {@code debug} untraced, and so without the help. */
    private void race(String name, Scale scale, double divisor, String setUp, String job) throws Exception {
        Command command = Command.of("bash", "-ec", TIMER, "timer", setUp, job);
        SandboxPolicy unhelped =
                helped.toBuilder().allowSyscalls(SyscallGroup.DEBUG).build();
        Race race = new Race()
                .add("no help", samples -> samples.add(nanos(session.launchers().get(0), unhelped, command) / divisor));
        for (SandboxLauncher launcher : session.launchers()) {
            race.add(Session.nameOf(launcher), samples -> samples.add(nanos(launcher, helped, command) / divisor));
        }
        session.report("rename, " + name, scale, race.warmUp(session.seconds(1)).run(session.seconds(10)));
    }

    private static double nanos(SandboxLauncher launcher, SandboxPolicy policy, Command command) throws Exception {
        RunResult result = launcher.run(policy, command);
        try (Changes unused = result.changes().orElseThrow()) {
            if (!result.outcome().succeeded()) {
                throw new IOException(result + ": " + result.stderrText());
            }
            return Double.parseDouble(result.stdoutText());
        }
    }
}
