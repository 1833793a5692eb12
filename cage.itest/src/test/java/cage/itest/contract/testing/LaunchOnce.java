package cage.itest.contract.testing;

import cage.api.Cage;
import cage.api.Command;
import cage.api.SandboxPolicy;

/** A child JVM that prints a sandbox's output and stays until its stdin ends. */
final class LaunchOnce {
    private LaunchOnce() {}

    public static void main(String[] arguments) throws Exception {
        System.out.print(Cage.launcher()
                .run(SandboxPolicy.defaults(), Command.of("echo", "ran"))
                .stdoutText());
        System.in.readAllBytes();
    }
}
