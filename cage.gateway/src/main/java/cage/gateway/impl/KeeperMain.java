package cage.gateway.impl;

import cage.core.spi.Threads;
import cage.gateway.io.impl.Causes;
import cage.gateway.io.impl.Loops;
import cage.gateway.keeper.impl.Orders;
import cage.gateway.keeper.impl.Principal;
import java.io.IOException;
import java.io.OutputStream;

/** The program of a keeper. It exits when its sandbox has ended, and at SIGTERM. */
public final class KeeperMain {
    private KeeperMain() {}

    /** The one argument is the sandbox's name, for those who read a list of processes. */
    public static void main(String[] arguments) {
        Principal principal = new Principal();
        try {
            serve(principal);
        } catch (IOException | RuntimeException | Error e) {
            principal.failed(Causes.describe(e));
            Runtime.getRuntime().halt(1);
        }
    }

    private static void serve(Principal principal) throws IOException {
        Orders orders = principal.orders();
        OutputStream log = principal.log(orders);
        Loops loops = new Loops(1, () -> {});
        Shift shift = new Shift(loops.open());
        shift.begin(orders, principal.estate(), log, connection -> {});
        Runtime.getRuntime().addShutdownHook(Threads.daemon("gateway-term", () -> {
            shift.close(false).join();
            loops.stopIdle();
        }));
        shift.atSandboxEnd(() -> {
            var unused = shift.close(true);
        });
        Threads.start(Threads.daemon(
                "gateway-caller",
                () -> principal
                        .awaitDismissal()
                        .ifPresent(gently -> shift.close(gently).join())));
        principal.serving();
        shift.closed().join();
    }
}
