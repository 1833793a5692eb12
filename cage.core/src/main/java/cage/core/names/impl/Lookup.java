package cage.core.names.impl;

import cage.api.NoSuchSandboxException;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.api.Text;
import cage.core.explain.impl.Exceptions;
import cage.core.host.Host;
import cage.core.spi.Driver;
import cage.core.spi.Errno;
import cage.core.spi.Hatch;
import cage.core.spi.Peer;
import cage.core.spi.ProcessId;
import cage.core.spi.SystemCallException;
import cage.core.spi.Threads;
import cage.core.wire.impl.Names;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds sandboxes through their sockets. Who holds a socket is always the kernel's word, never a name's or a reply's. */
public final class Lookup {
    /** How many sandboxes are asked at once. They share one deadline, so stopped ones do not add up. */
    private static final int WINDOW = 16;

    private static final Duration GLANCE = Duration.ofMillis(10);
    private static final Duration ANSWER_TIME = Duration.ofMillis(500);
    private static final Duration LEAST_ANSWER_TIME = Duration.ofMillis(50);
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final Pattern FIRST_IN_ITS_NAMESPACE = Pattern.compile("\nNSpid:[\t0-9]+\t1\n");
    private static final String NO_CAPABILITIES = "0000000000000000";

    private final Driver driver;

    /** Creates one that uses a backend's driver. */
    public Lookup(Driver driver) {
        this.driver = driver;
    }

    /** Returns this user's live sandboxes, sorted by name. */
    public List<SandboxInfo> list() throws SandboxException {
        try {
            return ask(new SocketTable().names(), ANSWER_TIME).stream()
                    .map(Info::toValue)
                    .sorted(Comparator.comparing(SandboxInfo::name))
                    .toList();
        } catch (IOException e) {
            throw Exceptions.of(e);
        }
    }

    /** Describes one. */
    public Info inspect(String name) throws SandboxException {
        return inspect(name, ANSWER_TIME);
    }

    /** Describes one, and gives a supervisor that is not stopped this long to answer. */
    public Info inspect(String name, Duration patience) throws SandboxException {
        try {
            return ask(List.of(name), patience).stream().findAny().orElseThrow(() -> new NoSuchSandboxException(name));
        } catch (IOException e) {
            throw Exceptions.of(e);
        }
    }

    /** Returns the process that holds a name. */
    public ProcessId supervisor(String name) throws SandboxException {
        try {
            // If it holds the name before and after its start time is read, that time is not a stranger's.
            for (int pid = holder(name); ; ) {
                Optional<ProcessId> process = ProcessId.of(pid);
                int before = pid;
                pid = holder(name);
                if (pid == before) {
                    return process.orElseThrow(() -> new NoSuchSandboxException(name));
                }
            }
        } catch (IOException e) {
            throw Exceptions.of(e);
        }
    }

    /** Waits until a dead supervisor no longer holds a name. Without a PID namespace its parent lets go later. */
    public boolean awaitRelease(String name, ProcessId supervisor) throws IOException {
        long deadline = System.nanoTime() + Threads.PATIENCE.toNanos();
        while (System.nanoTime() - deadline < 0) {
            try (Peer peer = dial(Names.address(name))) {
                if (peer == null || peer.pid() != supervisor.pid()) {
                    return true;
                }
            } catch (SystemCallException e) {
                // While a warden removes many files, nobody takes these connections.
                if (e.errno() != Errno.EAGAIN) {
                    throw e;
                }
            }
            LockSupport.parkNanos(RETRY_NANOS);
        }
        return false;
    }

    /** Returns whether a sandbox of this user has a name. It waits for no answer, and spares the name socket. */
    public boolean isHeld(String name) throws IOException {
        return describer(name).isPresent();
    }

    /**
     * Connects to the socket on which a sandbox of this user tells of its end.
     *
     * @throws SystemCallException with EAGAIN if its backlog is full
     */
    public Optional<Peer> dialEnd(String name) throws IOException {
        Peer peer = dial(Names.endAddress(name));
        if (peer != null && !isOurs(peer)) {
            peer.close();
            return Optional.empty();
        }
        return Optional.ofNullable(peer);
    }

    /** Returns whether a sandbox lacks that socket, which later inits open before the info socket and close after it. */
    public boolean isOfFirstRelease(String name) throws IOException {
        Optional<Integer> before = describer(name);
        if (before.isEmpty()) {
            return false;
        }
        try (Peer end = dialEnd(name).orElse(null)) {
            return end == null && before.equals(describer(name));
        }
    }

    /** Returns the one {@code FEATURE_} flag that shows without a supervisor's answer. */
    public static int featuresOf(int supervisor) {
        try {
            String pid = Integer.toString(supervisor);
            return SocketTable.wardenOrSelf(pid).equals(pid) ? 0 : Protocol.FEATURE_SUPERVISED;
        } catch (IOException e) {
            return 0;
        }
    }

    /** Returns the pid behind a sandbox's info socket. */
    private Optional<Integer> describer(String name) throws IOException {
        try (Peer peer = dial(Names.infoAddress(name))) {
            return peer != null && isOurs(peer) ? Optional.of(peer.pid()) : Optional.empty();
        } catch (SystemCallException e) {
            if (e.errno() != Errno.EAGAIN) {
                throw e;
            }
            return Optional.ofNullable(new SocketTable().holdersOf(Set.of(name)).get(name));
        }
    }

    /** Returns the JVM that serves a sandbox's filtered network alone, if it has one that can be seen from here. */
    public Optional<ProcessId> keeper(String name, ProcessId supervisor) throws IOException {
        try (Peer peer = dial(Hatch.keeperAddress(name, supervisor))) {
            Optional<ProcessId> process = peer != null && isOurs(peer) ? ProcessId.of(peer.pid()) : Optional.empty();
            // It never answers. While the connection lasts so does the process, whose pid is then not a stranger's.
            return peer != null
                            && process.isPresent()
                            && peer.reply(Duration.ZERO).isEmpty()
                    ? process
                    : Optional.empty();
        } catch (SystemCallException e) {
            // It has just exited, or others have filled its backlog.
            return Optional.empty();
        }
    }

    /** Returns whether the kernel shows a process as an init: a PID 1 with capabilities that it cannot pass on. */
    public static boolean isInit(ProcessId process) {
        try {
            String status = SocketTable.read("/proc/" + process.pid() + "/status");
            return FIRST_IN_ITS_NAMESPACE.matcher(status).find()
                    && status.contains("\nCapBnd:\t" + NO_CAPABILITIES)
                    && !status.contains("\nCapPrm:\t" + NO_CAPABILITIES);
        } catch (IOException e) {
            return false;
        }
    }

    /** Says who holds a name, as well as can be found out. */
    public String describeHolder(String name) {
        try {
            for (Info found : ask(List.of(name), ANSWER_TIME)) {
                SandboxInfo info = found.toValue();
                return "a sandbox"
                        + (info.pid().isPresent() ? " with pid " + info.pid().getAsLong() : " in another PID namespace")
                        + (info.callerPid().isPresent()
                                ? ", started by process " + info.callerPid().getAsLong()
                                : "")
                        + (info.command().isEmpty()
                                ? ""
                                : ", that runs " + Text.printable(info.command().get(0)));
            }
            try (Peer peer = dial(Names.address(name))) {
                if (peer != null) {
                    return "process " + peer.pid() + " of "
                            + (isOurs(peer) ? "this user" : "another user, uid " + peer.uid());
                }
            }
            return "a process that does not listen on it, or a sandbox that is just starting or ending";
        } catch (IOException e) {
            return "a process that could not be asked (" + e.getMessage() + ")";
        }
    }

    private int holder(String name) throws IOException {
        try (Peer peer = dial(Names.address(name))) {
            if (peer == null || !isOurs(peer)) {
                throw new NoSuchSandboxException(name);
            }
            if (peer.pid() == 0) {
                throw new SandboxException(
                        "the sandbox " + name + " is unreachable: its PID namespace is not visible from here");
            }
            return peer.pid();
        } catch (SystemCallException e) {
            throw e.errno() != Errno.EAGAIN
                    ? e
                    : new SandboxException(
                            "cannot reach the sandbox " + name + ": the backlog of its name"
                                    + " socket is full, so its supervisor is probably stopped; signal the pid that ps shows",
                            e);
        }
    }

    private List<Info> ask(List<String> names, Duration firstPatience) throws IOException {
        List<Info> found = new ArrayList<>();
        Set<String> full = new HashSet<>();
        Duration patience = firstPatience;
        for (int first = 0; first < names.size(); first += WINDOW) {
            Map<String, Peer> peers = new LinkedHashMap<>();
            try {
                for (String name : names.subList(first, Math.min(first + WINDOW, names.size()))) {
                    dialInfo(name, peers, full);
                }
                long start = System.nanoTime();
                for (Map.Entry<String, Peer> asked : peers.entrySet()) {
                    hear(asked.getKey(), asked.getValue(), start, patience).ifPresent(found::add);
                }
                // Supervisors that are frozen, not stopped, cost the whole wait once and a short one after that.
                if (System.nanoTime() - start >= patience.toNanos()) {
                    patience = LEAST_ANSWER_TIME;
                }
            } finally {
                peers.values().forEach(Peer::close);
            }
        }
        if (!full.isEmpty()) {
            new SocketTable().holdersOf(full).forEach((name, pid) -> found.add(new Info(name, pid, Optional.empty())));
        }
        return found;
    }

    private void dialInfo(String name, Map<String, Peer> peers, Set<String> full) throws IOException {
        try {
            Peer peer = dial(Names.infoAddress(name));
            if (peer != null) {
                peers.put(name, peer);
            }
        } catch (SystemCallException e) {
            if (e.errno() != Errno.EAGAIN) {
                throw e;
            }
            full.add(name);
        }
    }

    private Optional<Info> hear(String name, Peer peer, long start, Duration patience) throws IOException {
        if (!isOurs(peer)) {
            return Optional.empty();
        }
        Optional<byte[]> bytes = peer.reply(left(start, GLANCE));
        if (bytes.isEmpty() && !ProcessId.isStopped(peer.pid())) {
            bytes = peer.reply(left(start, patience));
        }
        Optional<Reply> reply = bytes.flatMap(Reply::read);
        if (bytes.isPresent() && reply.isEmpty()) {
            // A connection is also closed unanswered when the sandbox ends.
            try (Peer again = dial(Names.infoAddress(name))) {
                if (again == null || again.pid() != peer.pid()) {
                    return Optional.empty();
                }
            }
        }
        return Optional.of(new Info(name, peer.pid(), reply));
    }

    private static Duration left(long start, Duration allowed) {
        return Duration.ofNanos(Math.max(0, allowed.toNanos() - (System.nanoTime() - start)));
    }

    private static boolean isOurs(Peer peer) throws SandboxException {
        return peer.uid() == Host.current().uid();
    }

    /** Returns null if nobody listens. */
    private @Nullable Peer dial(String address) throws IOException {
        try {
            return driver.dial(address);
        } catch (SystemCallException e) {
            if (e.errno() == Errno.ECONNREFUSED) {
                return null;
            }
            throw e;
        }
    }
}
