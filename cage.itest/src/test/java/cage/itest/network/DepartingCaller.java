package cage.itest.network;

import cage.api.Cage;
import cage.api.Command;
import cage.api.Network;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;

/** Starts a sandbox with a name and a secret's rule and value, and returns from {@code main} while that runs. */
public final class DepartingCaller {
    private static SandboxProcess held;

    private DepartingCaller() {}

    public static void main(String[] arguments) throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder()
                .network(Network.filtered().secret(arguments[1], arguments[2]))
                .build();
        held = Cage.launcher().start(arguments[0], policy, Command.of("sleep", "300"));
        System.out.println(held.name());
    }
}
