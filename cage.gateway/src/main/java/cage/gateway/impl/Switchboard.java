package cage.gateway.impl;

import cage.api.Connection;
import cage.api.HostService;
import cage.api.Network;
import cage.api.PublishedPort;
import cage.core.spi.AddressRange;
import cage.core.spi.Hatch;
import cage.gateway.dns.impl.Query;
import cage.gateway.dns.impl.StreamServer;
import cage.gateway.inspect.impl.Inspector;
import cage.gateway.io.impl.Acceptor;
import cage.gateway.io.impl.Causes;
import cage.gateway.io.impl.Dialer;
import cage.gateway.io.impl.Scope;
import cage.gateway.io.impl.Streams;
import cage.gateway.io.impl.Watched;
import cage.gateway.keeper.impl.Estate;
import cage.gateway.keeper.impl.Orders;
import cage.gateway.route.impl.Route;
import cage.gateway.spi.DeniedException;
import cage.gateway.spi.Stage;
import cage.gateway.spi.Vault;
import io.netty.buffer.ByteBuf;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The gateway's work for one sandbox. All its methods run on the thread of its scope. */
final class Switchboard implements Inlet.Arrivals {
    private static final int MOST_CONNECTIONS = 2048;
    private static final Duration TIME_TO_DRAIN = Duration.ofSeconds(5);
    private static final Duration TIME_TO_FALL_QUIET = Duration.ofSeconds(2);
    private static final Duration GLANCE = Duration.ofMillis(1);
    private static final String HATCH = "hatch";
    private static final String LOCALHOST = "localhost";
    private static final int LOOPBACK = 0x7F00_0001;

    private final Scope scope;
    private final Network network;
    private final AddressRange range;
    private final @Nullable Vault vault;
    private final HostFilter rules;
    private final NameTable names;
    private final Reporter reporter;
    private final Hatch place;
    private final Entrances entrances;
    private final HatchClient hatch;
    private final Inlet inlet;
    private final NameServer nameServer;
    private final List<Acceptor> published = new ArrayList<>();
    private final Set<Crossing> crossings = new HashSet<>();
    private final CompletableFuture<Void> cut = new CompletableFuture<>();
    private int nameServerClients;

    /** Whether the names have gone to another gateway, which alone gives addresses from then on. */
    private boolean bequeathed;

    /**
     * Dials the sandbox's hatch.
     *
     * @param estate what an earlier gateway of the sandbox has left
     */
    Switchboard(Scope scope, Orders orders, Estate estate, Reporter reporter) throws IOException {
        this.scope = scope;
        this.reporter = reporter;
        network = orders.network();
        range = orders.range();
        vault = orders.vault();
        rules = new HostFilter(network);
        names = new NameTable(range, estate.names());
        place = orders.hatch();
        entrances = new Entrances(scope, estate.sockets());
        Optional<Watched> dialled = entrances.claim(HATCH);
        hatch = dialled.isPresent() ? HatchClient.on(dialled.get()) : HatchClient.dial(scope, place);
        if (!place.ownNetwork()) {
            entrances.add(HATCH, hatch.connection());
        }
        inlet = place.ownNetwork()
                ? new OwnNetworkInlet(scope, hatch, entrances, range.nameServer(), this)
                : new PassedInlet(hatch, this);
        nameServer = new NameServer(rules, names, inlet, reporter);
    }

    /** Completes once a program can use the network. */
    CompletableFuture<Void> open() throws IOException {
        for (PublishedPort port : network.published()) {
            publish(port);
        }
        List<CompletableFuture<?>> steps = new ArrayList<>(List.of(inlet.open()));
        steps.add(nameServer.expect(LOCALHOST, LOOPBACK));
        for (String name : names.names()) {
            // A program may hold the port itself. That fails this name's lookups, as it did before, and nothing else.
            steps.add(
                    nameServer.expect(name, names.addressOf(name).orElseThrow()).exceptionally(reported -> null));
        }
        return CompletableFuture.allOf(steps.toArray(CompletableFuture<?>[]::new));
    }

    /** Completes once the init has gone, or the switchboard takes no more connections. */
    CompletableFuture<Void> hatchClosed() {
        return hatch.closed();
    }

    /** Takes nothing new, answers the lookups that are under way, and completes with what a successor needs. */
    CompletableFuture<Estate> pause() {
        CompletableFuture<Estate> estate = new CompletableFuture<>();
        bequeathWhenQuiet(estate, System.nanoTime() + TIME_TO_FALL_QUIET.toNanos());
        return estate;
    }

    /** No successor has come. */
    void resume() {
        bequeathed = false;
        entrances.attend(true);
    }

    /** A successor has the estate. Completes once the connections here have ended, or the sandbox has. */
    CompletableFuture<?> retire() {
        entrances.leave();
        try {
            HatchClient watch = place.ownNetwork() ? hatch : HatchClient.dial(scope, place);
            return CompletableFuture.anyOf(allEnded(), watch.closed());
        } catch (IOException ended) {
            return CompletableFuture.completedFuture(null);
        }
    }

    /** For a sandbox that has ended. Completes once all its connections have. */
    CompletableFuture<?> end(boolean gently) {
        Future<?> deadline = scope.schedule(gently ? TIME_TO_DRAIN : Duration.ZERO, this::cutAll);
        return CompletableFuture.anyOf(stopAccepting(), cut)
                .thenCompose(none -> {
                    List.copyOf(crossings).forEach(crossing -> crossing.drain(TIME_TO_DRAIN));
                    return allEnded();
                })
                .thenRun(() -> deadline.cancel(false));
    }

    @Override
    public CompletableFuture<ByteBuf> answer(Query query) {
        return bequeathed ? CompletableFuture.completedFuture(query.failure()) : nameServer.answer(query);
    }

    @Override
    public void arrived(Watched connection, int address, int port) {
        String name = nameAt(address);
        if (address == range.nameServer()
                && port == Inlet.DNS_PORT
                && obstacle().isEmpty()) {
            nameServerClients++;
            StreamServer.serve(connection, this, () -> nameServerClients--);
        } else if (name == null || !rules.portsOf(name).contains(port)) {
            connection.close();
            refused(address, port);
        } else {
            begin(
                    new Crossing(connection, name, port, Connection.Verdict.ALLOWED),
                    crossing -> crossing.leave(() -> routeTo(name, port)));
        }
    }

    @Override
    public void refused(int address, int port) {
        String name = nameAt(address);
        boolean isNameServer = address == range.nameServer() && port == Inlet.DNS_PORT;
        reporter.add(Connection.builder(name == null ? AddressRange.format(address) : name, Connection.Verdict.DENIED)
                .port(port)
                .reason(
                        name != null
                                ? rules.whyNot(name, port)
                                : obstacle().filter(found -> isNameServer).orElse("no name has this address"))
                .build());
    }

    private void bequeathWhenQuiet(CompletableFuture<Estate> estate, long deadline) {
        entrances.attend(false);
        boolean busy = nameServerClients > 0 || nameServer.isBusy() || inlet.isBusy();
        if (busy && System.nanoTime() - deadline < 0) {
            var unused = scope.schedule(GLANCE, () -> bequeathWhenQuiet(estate, deadline));
        } else {
            bequeathed = true;
            estate.complete(new Estate(names.names(), entrances.sockets()));
        }
    }

    private @Nullable String nameAt(int address) {
        return address == LOOPBACK ? LOCALHOST : names.nameAt(address).orElse(null);
    }

    /** This blocks, and so runs on another thread. A stage holds nothing until it is in a relay. */
    private Route routeTo(String name, int port) throws IOException {
        Optional<HostService> service = rules.serviceAt(name, port);
        Route route = service.isPresent() ? Route.toService(service.get().target()) : Route.toHost(name, port, range);
        return route.behind(() -> {
            Stage inspector = Inspector.of(name, port, service.isPresent());
            return vault != null && rules.hasSecretFor(name, port)
                    ? List.of(inspector, vault.open(name, port))
                    : List.of(inspector);
        });
    }

    private void publish(PublishedPort port) throws IOException {
        List<InetSocketAddress> inside = List.of(
                new InetSocketAddress(NetUtil.LOCALHOST4, port.port()),
                new InetSocketAddress(NetUtil.LOCALHOST6, port.port()));
        Dialer.Source sockets = address -> hatch.ask(address instanceof Inet6Address ? Hatch.STREAM6 : Hatch.STREAM);
        try {
            String purpose = "publish " + port;
            Watched listener = entrances.claim(purpose).orElse(null);
            if (listener == null) {
                listener = new Watched(scope, Streams.forAddress(port.onHost().getAddress()));
            }
            published.add(Acceptor.listen(
                    listener,
                    port.onHost(),
                    connection -> begin(
                            new Crossing(connection, LOCALHOST, port.port(), Connection.Verdict.PUBLISHED),
                            crossing -> crossing.enter(inside, sockets))));
            entrances.add(purpose, listener);
        } catch (IOException e) {
            throw new IOException(
                    "cannot publish " + port + ": " + Causes.describe(e) + "; choose another port or address", e);
        }
    }

    private void begin(Crossing crossing, Consumer<Crossing> start) {
        Optional<String> obstacle = obstacle();
        crossings.add(crossing);
        var unused = crossing.result().thenAccept(report -> {
            crossings.remove(crossing);
            reporter.add(report);
        });
        obstacle.ifPresentOrElse(reason -> crossing.end(new DeniedException(reason)), () -> start.accept(crossing));
    }

    private Optional<String> obstacle() {
        if (cut.isDone()) {
            return Optional.of("the sandbox has ended");
        }
        if (crossings.size() + nameServerClients >= MOST_CONNECTIONS) {
            return Optional.of("the sandbox has " + MOST_CONNECTIONS + " connections open");
        }
        return scope.hasRoom()
                ? reporter.obstacle()
                : Optional.of("the sandbox has its share of the JVM's descriptors; raise the limit on open files");
    }

    private CompletableFuture<?> stopAccepting() {
        published.forEach(Acceptor::close);
        published.clear();
        return inlet.close();
    }

    private CompletableFuture<Void> allEnded() {
        // A future runs its later dependants first, and this one must follow each report.
        return CompletableFuture.allOf(crossings.stream().map(Crossing::result).toArray(CompletableFuture<?>[]::new))
                .thenRunAsync(() -> {}, scope);
    }

    void cutAll() {
        cut.complete(null);
        List.copyOf(crossings).forEach(crossing -> crossing.end(new IOException("the sandbox has ended")));
    }
}
