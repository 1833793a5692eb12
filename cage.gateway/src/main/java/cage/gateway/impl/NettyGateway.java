package cage.gateway.impl;

import cage.api.Network;
import cage.api.SandboxException;
import cage.api.SandboxUnavailableException;
import cage.api.Secret;
import cage.core.spi.AddressRange;
import cage.core.spi.Gateway;
import cage.core.spi.Threads;
import cage.core.spi.Uplink;
import cage.gateway.io.impl.Loops;
import cage.gateway.io.impl.Scope;
import cage.gateway.natives.impl.Transport;
import cage.gateway.spi.Vault;
import cage.gateway.spi.VaultFactory;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;
import org.osgi.service.component.annotations.ReferencePolicyOption;

/** The gateway, as a component and as a provider for {@link ServiceLoader}. */
@Component(immediate = true)
public final class NettyGateway implements Gateway {
    static final String STOPPED = "the module cage.gateway has stopped";

    private static final int MOST_LOOPS = 4;
    private static final int HAND_OVERS_AT_ONCE = 4;

    private final Set<SandboxUplink> open = new HashSet<>();
    private @Nullable Loops loops;
    private boolean stopped;

    @Reference(cardinality = ReferenceCardinality.OPTIONAL, policyOption = ReferencePolicyOption.GREEDY)
    volatile @Nullable VaultFactory vaultService;

    private volatile boolean component;

    /** Creates one, which loads and starts nothing yet. */
    public NettyGateway() {}

    @Activate
    void activate() {
        component = true;
    }

    /** Its tied sandboxes lose their network, and the others their open connections. */
    @Deactivate
    void deactivate() {
        List<SandboxUplink> all;
        Loops used;
        synchronized (this) {
            stopped = true;
            all = List.copyOf(open);
            used = loops;
        }
        provideForAbsence(all);
        all.stream().map(SandboxUplink::closeHere).toList().forEach(end -> Threads.await(end, Threads.PATIENCE));
        if (used != null) {
            used.close();
        }
    }

    @Override
    public Uplink prepare(Network network, AddressRange range) throws SandboxException {
        Transport.load();
        List<Secret> secrets = withValues(network.secrets());
        return new SandboxUplink(
                this, new Terms(network, range, secrets, secrets.isEmpty() ? null : vaultFor(secrets)));
    }

    synchronized Scope admit(SandboxUplink uplink) throws SandboxException {
        if (stopped) {
            throw new SandboxUnavailableException(STOPPED);
        }
        if (loops == null) {
            loops = new Loops(Math.min(MOST_LOOPS, Runtime.getRuntime().availableProcessors()), this::beforeExit);
        }
        Scope scope = loops.open();
        open.add(uplink);
        return scope;
    }

    synchronized void forget(SandboxUplink uplink) {
        open.remove(uplink);
    }

    private void beforeExit() {
        List<SandboxUplink> all;
        synchronized (this) {
            all = List.copyOf(open);
        }
        provideForAbsence(all);
    }

    /** Each may start a JVM, so a few go at a time. */
    private static void provideForAbsence(List<SandboxUplink> uplinks) {
        Queue<SandboxUplink> waiting = new ConcurrentLinkedQueue<>(uplinks);
        Runnable work = () -> {
            for (SandboxUplink next = waiting.poll(); next != null; next = waiting.poll()) {
                next.provideForAbsence();
            }
        };
        List<CompletableFuture<Void>> others = new ArrayList<>();
        try {
            while (others.size() + 1 < Math.min(uplinks.size(), HAND_OVERS_AT_ONCE)) {
                others.add(CompletableFuture.runAsync(
                        work, task -> Threads.daemon("gateway-hand-over", task).start()));
            }
        } catch (OutOfMemoryError noThread) {
            // Those that have started do it all.
        }
        work.run();
        others.forEach(CompletableFuture::join);
    }

    private static List<Secret> withValues(List<Secret> secrets) throws SandboxException {
        Network filled = Network.filtered();
        for (Secret secret : secrets) {
            String value = secret.value().orElse(System.getenv(secret.variable()));
            if (value == null) {
                throw new SandboxException("the secret " + secret.variable()
                        + " has no value; set and export that variable where cage is started");
            }
            filled = filled.secret(secret.toString(), value);
        }
        return filled.secrets();
    }

    private Vault vaultFor(List<Secret> secrets) throws SandboxException {
        Optional<VaultFactory> factory = component
                ? Optional.ofNullable(vaultService)
                : ServiceLoader.load(VaultFactory.class, NettyGateway.class.getClassLoader())
                        .findFirst();
        if (factory.isEmpty()) {
            throw new SandboxException(
                    "the policy has the secret " + secrets.get(0).variable()
                            + ", and nothing here can add one to a request; install the module cage.gateway.http");
        }
        try {
            return factory.get().create(secrets);
        } catch (IOException e) {
            throw e instanceof SandboxException known ? known : new SandboxException(String.valueOf(e.getMessage()), e);
        }
    }
}
