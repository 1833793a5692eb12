package cage.itest.contract.testing;

import cage.api.Cage;
import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxPolicy;

/** A child JVM that prints a sandbox's output and isolation, and stays until its stdin ends. */
final class LaunchOnce {
    private LaunchOnce() {}

    public static void main(String[] arguments) throws Exception {
        RunResult result = Cage.launcher().run(SandboxPolicy.defaults(), Command.of("echo", "ran"));
        System.out.println(result.stdoutText() + result.outcome().isolation());
        System.in.readAllBytes();
    }
}
