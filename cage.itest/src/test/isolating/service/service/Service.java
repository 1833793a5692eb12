package service;

import cage.api.Cage;
import cage.api.JavaCommand;
import cage.api.RunResult;
import cage.api.SandboxPolicy;

/** Runs {@link Worker} in a sandbox, and prints what it printed. */
public final class Service {
    private Service() {}

    public static void main(String[] args) throws Exception {
        JavaCommand worker = JavaCommand.builder(Worker.class)
                .jvmOptions("-XX:TieredStopAtLevel=1")
                .build();
        RunResult result = Cage.launcher()
                .run(
                        worker.addTo(SandboxPolicy.defaults()),
                        worker.command("@a", "b c").build());
        System.out.print(result.stdoutText() + result.stderrText());
        System.exit(result.outcome().exitValue());
    }
}
