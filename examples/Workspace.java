import cage.api.Cage;
import cage.api.Changes;
import cage.api.Command;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.Text;
import cage.profile.Profiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * Runs an agent's steps on a checkout that stays untouched, and undoes each step that fails. The work is kept under a
 * name: run this again to go on, and end with {@code cage changes NAME --diff} and {@code --apply}.
 */
public final class Workspace {
    public static void main(String[] args) throws Exception {
        if (args.length < 4) {
            System.err.println("usage: Workspace PROFILE CHECKOUT NAME STEP...");
            System.exit(2);
        }
        SandboxPolicy policy = Profiles.load(Path.of(args[0])).toBuilder()
                .copyOnWrite(args[1], "/repo")
                .keepChanges(args[2])
                .stopWithCaller(true)
                .build();

        // One sandbox serves all steps, so a server that one starts is there for the next.
        try (SandboxProcess sandbox = Cage.launcher().open(policy);
                Changes work = sandbox.changes().orElseThrow()) {
            for (String step : List.of(args).subList(3, args.length)) {
                String before = "before-" + (work.checkpoints().size() + 1);
                work.checkpoint(before);
                if (!run(sandbox, step)) {
                    work.since(before).forEach(change -> System.out.println("undoing: " + change));
                    work.rollback(before);
                }
            }
            work.list().forEach(change -> System.out.println("kept: " + change));
        }
    }

    /** A step that passes one of its own limits ends alone. */
    private static boolean run(SandboxProcess sandbox, String step) throws Exception {
        System.out.println("> " + Text.printable(step));
        RunResult result = sandbox.run(Command.builder("sh", "-ec", step)
                .stderr(Redirect.stdout())
                .timeout(Duration.ofMinutes(5))
                .cpuTime(Duration.ofMinutes(2))
                .memory(1L << 30)
                .maxOutput(1 << 20)
                .build());
        result.stdoutText().lines().map(Text::printable).forEach(System.out::println);
        if (!result.outcome().succeeded()) {
            System.out.println("failed: " + result.outcome());
        }
        return result.outcome().succeeded();
    }
}
