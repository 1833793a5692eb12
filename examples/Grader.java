import cage.api.Cage;
import cage.api.Command;
import cage.api.Limit;
import cage.api.OutputFiles;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.profile.Profiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Grades submissions in C, Java and Python against one input and its answer. */
public final class Grader {
    private record Language(String extension, String source, String compile, String run) {}

    // The heap may grow past the profile's limit, so that one limit judges every language.
    private static final List<Language> LANGUAGES = List.of(
            new Language(".c", "main.c", "gcc -O2 -o main main.c -lm", "./main"),
            new Language(
                    ".java", "Main.java", "javac -proc:none Main.java", "java -XX:+UseSerialGC -Xms32m -Xmx2g Main"),
            new Language(".py", "main.py", "python3 -m py_compile main.py", "python3 main.py"));

    public static void main(String[] args) throws Exception {
        if (args.length < 4) {
            System.err.println("usage: Grader PROFILE INPUT ANSWER SUBMISSION...");
            System.exit(2);
        }
        SandboxPolicy profile = Profiles.load(Path.of(args[0]));
        String answer = Files.readString(Path.of(args[2]));
        for (String submission : List.of(args).subList(3, args.length)) {
            System.out.println(
                    Text.printable(submission) + ": " + grade(profile, Path.of(submission), Path.of(args[1]), answer));
        }
    }

    static String grade(SandboxPolicy profile, Path submission, Path input, String answer)
            throws IOException, InterruptedException {
        Optional<Language> known = LANGUAGES.stream()
                .filter(language -> submission.toString().endsWith(language.extension()))
                .findFirst();
        if (known.isEmpty()) {
            return "unknown language";
        }
        Language language = known.get();
        Path work = Files.createTempDirectory("grader");
        try {
            Files.copy(submission, work.resolve(language.source()));
            // A compiler needs a sandbox too: #include reads any file that it can see.
            SandboxPolicy compiling = profile.toBuilder()
                    .writable(work, "/work")
                    .cpuTime(Duration.ofSeconds(20))
                    .timeout(Duration.ofMinutes(1))
                    .memory(1L << 30)
                    .build();
            if (!Cage.launcher()
                    .run(compiling, Command.of(language.compile().split(" ")))
                    .outcome()
                    .succeeded()) {
                return "compile error";
            }
            SandboxPolicy running = profile.toBuilder().readOnly(work, "/work").build();
            Command program = Command.builder(language.run().split(" "))
                    .stdin(Redirect.from(input))
                    .build();
            return verdict(Cage.launcher().run(running, program), answer);
        } finally {
            OutputFiles.delete(work);
        }
    }

    private static String verdict(RunResult run, String answer) {
        Limit limit = run.outcome().limit().orElse(null);
        if (Limit.CPU_TIME.equals(limit) || Limit.TIMEOUT.equals(limit)) {
            return "time limit";
        } else if (Limit.MEMORY.equals(limit)) {
            return "memory limit";
        } else if (limit != null) {
            return "output limit";
        } else if (!run.outcome().succeeded()) {
            return "runtime error";
        }
        return words(run.stdoutText()).equals(words(answer)) ? "accepted" : "wrong answer";
    }

    private static List<String> words(String text) {
        return List.of(text.strip().split("\\s+"));
    }
}
