package cage.itest.containers;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.JavaCommand;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Installed programs, with no option. */
public final class ProgramChecks extends ContainerChecks {
    static final String COMPILE = "echo 'int main(void) { return 42; }' | gcc -x c -o answer - && echo built; ";

    public void gccBuildsAProgramThatRuns() throws Exception {
        assertThat(outputOf(launcher.run(DEFAULT, sh(COMPILE + "./answer || echo $?"))))
                .isEqualTo("built\n42\n");
    }

    public void pythonRunsAPoolAndAManager() throws Exception {
        Command python = Command.of("/usr/bin/python3", "-c", """
                import multiprocessing
                with multiprocessing.Pool(2) as pool, multiprocessing.Manager() as manager:
                    print(manager.list(pool.map(abs, [-1, -2])))
                """);

        assertThat(outputOf(launcher.run(DEFAULT, python))).isEqualTo("[1, 2]\n");
    }

    public void aJvmRuns() throws Exception {
        JavaCommand java = JavaCommand.builder(Guest.class.getName(), List.of(Path.of("/app/classes")))
                .build();

        assertThat(outputOf(launcher.run(java.addTo(DEFAULT), java.command().build())))
                .isEqualTo("sandbox 7\n");
    }

    /** It writes to the temporary folder and starts a process. */
    public static final class Guest {
        private Guest() {}

        public static void main(String[] arguments) throws IOException, InterruptedException {
            Path script = Files.writeString(Files.createTempFile("script", ""), "exit 7");
            int status = new ProcessBuilder("sh", script.toString()).start().waitFor();
            System.out.println(System.getProperty("user.name") + " " + status);
        }
    }
}
