package cage.core.launch.impl;

import cage.api.CeilingException;
import cage.api.Command;
import cage.api.HostPath;
import cage.api.RunResult;
import cage.api.SandboxEvent;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.core.ceiling.impl.Capacity;
import cage.core.plan.impl.Confinement;
import cage.core.plan.impl.MountEntry;
import cage.core.plan.impl.SandboxPlan;
import cage.core.sandbox.impl.Execution;
import cage.core.sandbox.impl.MainCommand;
import cage.core.sandbox.impl.Owner;
import cage.core.sandbox.impl.WaitingSandbox;
import cage.core.wire.impl.Names;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sandboxes that wait for a command. */
final class Pool implements SandboxPool {
    /**
     * A waiting sandbox.
     *
     * @param keys the identity that each of its sources had just before it was set up
     * @param covered that of each hidden or protected path just after, since the set-up makes the placeholders
     */
    private record Member(
            PlannedSandbox planned,
            WaitingSandbox sandbox,
            List<Path> sources,
            List<Object> keys,
            List<Object> covered) {}

    private static final Logger LOG = LoggerFactory.getLogger(Pool.class);
    private static final int LARGEST = 1024;
    private static final long HEAD_START_NANOS = 2_000_000;

    private final Engine engine;
    private final Owner owner;
    private final SandboxPolicy policy;
    private final int size;
    private final Deque<Member> members = new ArrayDeque<>();
    private final AtomicLong misses = new AtomicLong();
    private final AtomicBoolean refillDue = new AtomicBoolean();

    /** Held while a member is being set up, so that closing leaves none behind. */
    private final Lock filling = new ReentrantLock();

    private volatile boolean shutDown;
    private volatile boolean closed;

    private Pool(Engine engine, Owner owner, SandboxPolicy policy, int size) {
        this.engine = engine;
        this.owner = owner;
        this.policy = policy;
        this.size = size;
    }

    static Pool filled(Engine engine, Owner owner, SandboxPolicy policy, int size) throws SandboxException {
        if (size < 1 || size > LARGEST) {
            throw new IllegalArgumentException("a pool's size must be from 1 to " + LARGEST + ": " + size);
        }
        Pool pool = new Pool(engine, owner, policy, size);
        engine.pools().add(pool);
        try {
            pool.fill();
            return pool;
        } catch (SandboxException e) {
            pool.close();
            throw new Launch(engine, owner, Names.generate(), policy, null).fail(e);
        }
    }

    @Override
    public SandboxProcess start(Command command) throws SandboxException {
        return start(Names.generate(), command);
    }

    @Override
    public SandboxProcess start(String name, Command command) throws SandboxException {
        Launch launch = launch(name, command);
        try {
            return launch.start((clearance, main) -> send(launch, clearance, main, command));
        } catch (CeilingException e) {
            orderRefill();
            throw e;
        }
    }

    @Override
    public RunResult run(Command command) throws SandboxException, InterruptedException {
        return run(Names.generate(), command);
    }

    @Override
    public RunResult run(String name, Command command) throws SandboxException, InterruptedException {
        Launch launch = launch(name, command);
        try {
            return launch.run((clearance, main) -> send(launch, clearance, main, command));
        } catch (CeilingException e) {
            orderRefill();
            throw e;
        }
    }

    @Override
    public synchronized int waiting() {
        return (int)
                members.stream().filter(member -> member.sandbox().isReady()).count();
    }

    @Override
    public long misses() {
        return misses.get();
    }

    @Override
    public void close() {
        closed = true;
        shutDown();
    }

    /** Ends the waiting sandboxes. When the backend or the caller does this, a later launch fails with that reason. */
    void shutDown() {
        shutDown = true;
        filling.lock();
        try {
            discardAll();
        } finally {
            filling.unlock();
        }
        engine.pools().remove(this);
    }

    Owner owner() {
        return owner;
    }

    private Launch launch(String name, Command command) {
        if (closed) {
            throw new IllegalStateException("the pool is closed");
        }
        Launch launch = new Launch(engine, owner, name, policy, Objects.requireNonNull(command, "command"));
        launch.goes(SandboxEvent.Route.POOL_MISS);
        return launch;
    }

    private Execution send(Launch launch, Clearance clearance, MainCommand main, Command command) throws IOException {
        try {
            launch.goes(SandboxEvent.Route.POOL_HIT);
            Member next = peek();
            boolean fits = next != null && next.sandbox().canTake(command);
            for (Member member = fits ? poll() : null; member != null; member = poll()) {
                Optional<Execution> execution = use(member, clearance, main);
                if (execution.isPresent()) {
                    return execution.get();
                }
            }
            misses.incrementAndGet();
            launch.goes(SandboxEvent.Route.POOL_MISS);
            return engine.gate().launch(clearance, owner, main);
        } finally {
            // Only now, so that the refill does not compete with this launch.
            orderRefill();
        }
    }

    private void orderRefill() {
        if (!refillDue.getAndSet(true) && !engine.refills().offer(this::refill)) {
            refillDue.set(false);
        }
    }

    private static Optional<Execution> use(Member member, Clearance clearance, MainCommand main) throws IOException {
        WaitingSandbox sandbox = member.sandbox();
        try {
            if (sandbox.isReady()
                    && member.planned().serves(clearance)
                    && sandbox.plan().root().isCurrent()
                    && member.keys().equals(keysOf(member.sources()))
                    && member.covered().equals(coveredKeysOf(sandbox.plan()))) {
                return sandbox.take(main);
            }
            sandbox.discard();
            return Optional.empty();
        } catch (IOException e) {
            sandbox.discard();
            throw e;
        }
    }

    private synchronized @Nullable Member peek() {
        return members.peek();
    }

    private synchronized @Nullable Member poll() {
        Member member = members.poll();
        if (member != null) {
            Capacity.OF_JVM.removeSpare();
        }
        return member;
    }

    private void discardAll() {
        for (Member member = poll(); member != null; member = poll()) {
            member.sandbox().discard();
        }
    }

    private synchronized boolean hasRoom() {
        return members.size() < size;
    }

    private void refill() {
        // A set-up keeps two processors busy. While others wait, it can let a short command finish first.
        if (waiting() > size / 2) {
            LockSupport.parkNanos(HEAD_START_NANOS);
        }
        refillDue.set(false);
        try {
            fill();
        } catch (CeilingException e) {
            discardAll(); // They hold what the ceiling no longer grants.
        } catch (SandboxException e) {
            LOG.debug("Cannot refill a pool; the next launch will try again", e);
        }
    }

    private void fill() throws SandboxException {
        for (boolean more = true; more; ) {
            filling.lock();
            try {
                // A full pool is judged too, so that it learns when a ceiling has come to refuse it.
                more = !shutDown && addOne(engine.gate().clear(policy, null)) && hasRoom();
            } finally {
                filling.unlock();
            }
        }
    }

    private boolean addOne(Clearance clearance) throws SandboxException {
        if (!hasRoom() || !Capacity.OF_JVM.addSpare(clearance.bounds.caps())) {
            return false;
        }
        Member member = null;
        try {
            member = prepare(clearance);
            synchronized (this) {
                members.add(member);
            }
            return true;
        } finally {
            if (member == null) {
                Capacity.OF_JVM.removeSpare();
            }
        }
    }

    private Member prepare(Clearance clearance) throws SandboxException {
        PlannedSandbox planned = engine.gate().plan(clearance, null, Confinement.Ability.POOL);
        List<Path> sources = sourcesOf(planned.plan());
        List<Object> keys = keysOf(sources);
        WaitingSandbox sandbox = planned.prepare(owner);
        return new Member(planned, sandbox, sources, keys, coveredKeysOf(planned.plan()));
    }

    private static List<Object> coveredKeysOf(SandboxPlan plan) {
        return keysOf(plan.coveredOnHost(), LinkOption.NOFOLLOW_LINKS);
    }

    private static List<Path> sourcesOf(SandboxPlan plan) {
        // Under Landlock an entry has the path that a link led to, and the link may come to lead elsewhere.
        Set<Path> sources = new LinkedHashSet<>();
        plan.policy()
                .mounts()
                .forEach(mount -> mount.source().map(HostPath::toPath).ifPresent(sources::add));
        for (MountEntry entry : plan.mounts()) {
            HostPath source = entry.host();
            if (source != null && (entry.flags() & Protocol.ENTRY_DEVICE) == 0) {
                sources.add(source.toPath());
            }
        }
        plan.confinement().privateFolder().ifPresent(sources::remove); // the set-up makes it
        return List.copyOf(sources);
    }

    /** A mount keeps its source's inode in use, so a replacement cannot get the same number. */
    private static List<Object> keysOf(List<Path> sources, LinkOption... options) {
        List<Object> keys = new ArrayList<>();
        for (Path source : sources) {
            try {
                keys.add(Files.readAttributes(source, BasicFileAttributes.class, options)
                        .fileKey());
            } catch (IOException e) {
                keys.add("missing");
            }
        }
        return keys;
    }
}
