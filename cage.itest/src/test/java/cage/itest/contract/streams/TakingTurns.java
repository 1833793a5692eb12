package cage.itest.contract.streams;

import cage.api.Cage;
import cage.api.Command;
import cage.api.Redirect;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

/** Reads a line of its stdin and lets a command read the next, by each route to a sandbox. Each prints its line. */
public final class TakingTurns {
    private static final InputStream UNBUFFERED = new FileInputStream(FileDescriptor.in);

    private TakingTurns() {}

    public static void main(String[] arguments) throws Exception {
        SandboxLauncher launcher = Cage.launcher();
        SandboxPolicy policy = SandboxPolicy.defaults();
        try (SandboxPool pool = launcher.prepare(policy, 1);
                SandboxProcess sandbox = launcher.open(policy)) {
            echoLine();
            launcher.run(policy, inheriting("true"));
            System.out.print(
                    launcher.run(policy, inheriting("read x; echo new $x")).stdoutText());
            echoLine();
            System.out.print(pool.run(inheriting("read x; echo pool $x")).stdoutText());
            echoLine();
            System.out.print(sandbox.run(inheriting("read x; echo exec $x")).stdoutText());
            echoLine();
            try (SandboxProcess killed = launcher.start(policy, inheriting("read x; echo killed $x; sleep 99"))) {
                System.out.println(killed.inputReader().readLine());
            }
            echoLine();
        }
    }

    private static Command inheriting(String script) {
        return Command.builder("sh", "-c", script).stdin(Redirect.inherit()).build();
    }

    private static void echoLine() throws IOException {
        for (int next = 0; next != '\n' && (next = UNBUFFERED.read()) >= 0; ) {
            System.out.write(next);
        }
    }
}
