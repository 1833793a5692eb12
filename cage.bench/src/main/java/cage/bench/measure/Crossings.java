package cage.bench.measure;

import cage.api.Command;
import cage.api.Isolation;
import cage.api.Network;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.bench.support.Held;
import cage.bench.support.Processes;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A server, and the ways by which clients reach it: through pasta, through the gateway, and directly. */
final class Crossings implements Closeable {
    static final String PASTA = "pasta";

    private static final String LOOPBACK = "127.0.0.1";
    private static final Path TUN = Path.of("/dev/net/tun");

    /** pasta's fixed set-up. It would copy these from the host's default route, and there is none. */
    private static final String PASTA_OPTIONS = "--foreground --quiet --config-net --ipv4-only --interface lo"
            + " --ns-ifname tap0 --address 10.0.2.15 --netmask 24 --gateway 10.0.2.2 --mac-addr 02:00:00:00:00:01"
            + " --no-udp --no-icmp --tcp-ports none --udp-ports none --udp-ns none --tcp-ns " + Traffic.PORT;

    /** Where the server is, for the client's host. */
    enum Target {
        /** An allowed name. pasta's tap device leads there. */
        REMOTE,
        /** A host service. pasta splices a port of its loopback to that. */
        LOOPBACK
    }

    /**
     * A client, and what it calls the server.
     *
     * @param forwarders the processes that carry its bytes
     */
    record Crossing(String name, Traffic client, String host, List<ProcessHandle> forwarders) {
        double order(Traffic.Order order, int count) throws IOException {
            return client.order(order, count, host);
        }

        boolean isCage() {
            return forwarders.contains(ProcessHandle.current());
        }
    }

    private final Held held = new Held();
    private final List<Crossing> all = new ArrayList<>();

    private Crossings() {}

    static Crossings open(Session session, Target target) throws Exception {
        Crossings crossings = new Crossings();
        try {
            crossings.start(session, target);
            return crossings;
        } catch (Exception e) {
            crossings.close();
            throw e;
        }
    }

    /** pasta comes first, if this user can run it. */
    List<Crossing> all() {
        return all;
    }

    @Override
    public void close() throws IOException {
        held.close();
    }

    private void start(Session session, Target target) throws Exception {
        Path folder = Traffic.build(session.scratch());
        held.add(new Traffic(new ProcessBuilder(Traffic.server(folder)).start()));
        String address = target == Target.REMOTE ? Traffic.ADDRESS : LOOPBACK;
        if (Files.isWritable(TUN)) {
            Traffic client = held.add(new Traffic(pasta(folder).start()));
            all.add(new Crossing(PASTA, client, address, List.of(client.handle())));
        } else {
            System.err.println("uid " + Processes.uid() + " cannot open " + TUN + ", so pasta is left out");
        }
        Traffic direct = held.add(new Traffic(new ProcessBuilder(Traffic.client(folder)).start()));
        all.add(new Crossing("direct", direct, address, List.of()));
        String rule = Traffic.NAME + ":" + Traffic.PORT;
        Network network = target == Target.REMOTE
                ? Network.filtered().allow(rule)
                : Network.filtered().hostService(rule + "=" + LOOPBACK + ":" + Traffic.PORT);
        for (SandboxLauncher launcher : session.launchers()) {
            for (Isolation isolation : LandlockCosts.PEER_FIRST) {
                SandboxPolicy policy = SandboxPolicy.builder()
                        .isolation(isolation)
                        .readOnly(folder)
                        .network(network)
                        .stopWithCaller(true)
                        .build();
                Traffic client = held.add(new Traffic(launcher.start(policy, Command.of(Traffic.client(folder)))));
                all.add(new Crossing(
                        LandlockCosts.nameOf(launcher, isolation),
                        client,
                        Traffic.NAME,
                        List.of(ProcessHandle.current(), client.handle())));
            }
        }
    }

    /** Root's pasta would become nobody, and lose the device. */
    private static ProcessBuilder pasta(Path folder) throws IOException {
        String words = PASTA + " " + PASTA_OPTIONS + (Processes.uid() == 0 ? " --runas 0" : "") + " --";
        return new ProcessBuilder(Stream.concat(Stream.of(words.split(" ", -1)), Traffic.client(folder).stream())
                .toList());
    }
}
