package cage.itest.contract.streams;

import cage.api.Cage;
import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;

/** Runs an interactive shell from a pool, on this JVM's own streams. */
public final class PooledShell {
    private PooledShell() {}

    public static void main(String[] arguments) throws Exception {
        try (SandboxPool pool = Cage.launcher().prepare(SandboxPolicy.defaults(), 1)) {
            pool.run(Command.builder("bash", "--norc", "-i")
                    .env("PS1", "inside:")
                    .inheritStreams()
                    .build());
        }
    }
}
