package cage.gateway.keeper.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Text;
import cage.core.spi.Hatch;
import cage.gateway.natives.impl.Transport;
import io.netty.channel.unix.Socket;
import io.netty.util.internal.logging.InternalLoggerFactory;
import io.netty.util.internal.logging.Slf4JLoggerFactory;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** A keeper's caller, as the keeper sees it. {@link Keeper} describes what they say. */
public final class Principal {
    private final DataInputStream stdin = new DataInputStream(System.in);
    private final PrintStream stdout = new PrintStream(System.out, true, UTF_8);
    private long pid;

    /** Takes over the caller's settings, and returns its orders. */
    public Orders orders() throws IOException {
        // A search that finds nothing opens every jar, and an open one can be removed or replaced.
        ClassLoader.getSystemResource("cage/absent");
        InternalLoggerFactory.setDefaultFactory(Slf4JLoggerFactory.INSTANCE);
        Surroundings.adopt(stdin);
        pid = stdin.readLong();
        Transport.load();
        Orders orders = Orders.read(stdin);
        showPresence(orders);
        // Gives back what opening the jars has taken.
        System.gc();
        return orders;
    }

    /** Opens the log that the caller has open, if there is one. */
    public @Nullable OutputStream log(Orders orders) throws IOException {
        OpenFile log = orders.log();
        return log == null ? null : log.reopen(pid);
    }

    /** Asks for the estate. The sandbox's new connections wait from now on, until the keeper serves. */
    public Estate estate() throws IOException {
        String address =
                "cage-passage/" + Long.toHexString(ThreadLocalRandom.current().nextLong());
        Socket listener = Passage.listen(address);
        try {
            stdout.println(Keeper.PREPARED + address);
            List<String> names = Texts.read(stdin);
            List<String> purposes = Texts.read(stdin);
            Map<String, Socket> sockets = new HashMap<>();
            if (!purposes.isEmpty()) {
                try (Passage passage = Passage.accept(listener, pid)) {
                    for (String purpose : purposes) {
                        sockets.put(purpose, passage.receive());
                    }
                }
            }
            return new Estate(names, sockets);
        } finally {
            listener.close();
        }
    }

    /** Says that the keeper serves. */
    public void serving() {
        stdout.println(Keeper.SERVING);
    }

    /** Says why it does not. */
    public void failed(String reason) {
        stdout.println(Keeper.FAILED + Text.printable(reason));
    }

    /** Waits to be told to end, and returns whether gently. It is empty if the caller has let go or gone. */
    public Optional<Boolean> awaitDismissal() {
        try {
            return Optional.of(stdin.readByte() == Keeper.END_GENTLY);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /** Lets whoever kills the sandbox find this process. The socket stays open to the end. */
    private static void showPresence(Orders orders) {
        try {
            Passage.listen(Hatch.keeperAddress(orders.sandbox(), orders.hatch().init()));
        } catch (IOException e) {
            // Anyone can take the address. That is no reason to leave the sandbox without a network.
        }
    }
}
