import cage.api.Cage;
import cage.api.Change;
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
 * Runs an agent's shell commands in one sandbox, on a checkout that stays untouched, and prints what they changed. They
 * can install packages from the hosts that the profile allows, and reach no other.
 */
public final class Workspace {
    public static void main(String[] args) throws Exception {
        if (args.length < 3) {
            System.err.println("usage: Workspace PROFILE CHECKOUT COMMAND...");
            System.exit(2);
        }
        SandboxPolicy policy = Profiles.load(Path.of(args[0])).toBuilder()
                .copyOnWrite(args[1], "/repo")
                .stopWithCaller(true)
                .build();

        try (SandboxProcess sandbox = Cage.launcher().open(policy)) {
            // Files, packages and background processes stay from one command to the next.
            for (String line : List.of(args).subList(2, args.length)) {
                System.out.println("$ " + Text.printable(line));
                RunResult result = sandbox.run(Command.builder("sh", "-c", line)
                        .stderr(Redirect.stdout())
                        .timeout(Duration.ofMinutes(5))
                        .build());
                result.stdoutText().lines().map(Text::printable).forEach(System.out::println);
                if (!result.outcome().succeeded()) {
                    System.out.println("[status " + result.outcome().exitValue() + "]");
                }
            }

            sandbox.stop(Duration.ofSeconds(1));
            // Closing discards the changes. After a review, changes.apply() would write them to the checkout.
            try (Changes changes = sandbox.changes().orElseThrow()) {
                System.out.println("Changes:");
                for (Change change : changes.list()) {
                    System.out.println("  " + change);
                }
            }
        }
    }
}
