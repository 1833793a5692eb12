package cage.core.launch.impl;

import cage.api.Isolation;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.explain.impl.Explanation;
import cage.core.host.SystemProperties;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Which isolation a policy gets from one backend. What a host forbids can differ by backend, since AppArmor decides by
 * the program.
 */
public final class IsolationChoice {
    /** The isolation that is asked for, and by what, as in "the policy". */
    public record Wish(Isolation isolation, String source) {}

    /**
     * What came of a wish.
     *
     * @param isolation never auto
     * @param whyNotNamespaces set where auto has picked Landlock
     */
    public record Grant(
            Wish wish, Isolation isolation, @Nullable Explanation whyNotNamespaces) {}

    /** What only the gate can find out. */
    interface Trials {
        Trial of(SandboxPolicy policy) throws SandboxException;

        /** Returns whether the policy would mount a proc of its own under namespaces. */
        boolean needsFreshProc(SandboxPolicy policy) throws SandboxException;
    }

    private static final Logger LOG = LoggerFactory.getLogger(IsolationChoice.class);

    private final String backend;
    private final Trials trials;
    private final Lock trying = new ReentrantLock();
    private final AtomicBoolean logged = new AtomicBoolean();

    /** The trials of namespaces that gave a lasting answer, by whether they had a fresh proc. */
    private final Map<Boolean, Trial> known = new ConcurrentHashMap<>();

    private volatile String configured = "";

    IsolationChoice(String backend, Trials trials) {
        this.backend = backend;
        this.trials = trials;
    }

    /** Sets the value that the OSGi configuration has, or "" if it has none. A bad one fails the launches that use it. */
    public void configure(String value) {
        configured = value;
    }

    /** Returns the isolation that a policy gets. For auto, the first call sets up a sandbox. */
    public Grant grant(SandboxPolicy policy) throws SandboxException {
        Wish wish = wishOf(policy);
        if (!wish.isolation().equals(Isolation.auto())) {
            return new Grant(wish, wish.isolation(), null);
        }
        Explanation prohibition = prohibition(policy).orElse(null);
        if (prohibition == null) {
            return new Grant(wish, Isolation.namespaces(), null);
        }
        if (!logged.getAndSet(true)) {
            LOG.info("On the backend {}, the isolation auto picks landlock: {}", backend, prohibition.message());
        }
        return new Grant(wish, Isolation.landlock(), prohibition);
    }

    private Wish wishOf(SandboxPolicy policy) throws SandboxException {
        Optional<Isolation> own = policy.isolation();
        if (own.isPresent()) {
            return new Wish(own.get(), "the option isolation");
        }
        String value = configured;
        if (!value.isBlank()) {
            return parse(value, "the key cage.isolation of the configuration cage");
        }
        value = SystemProperties.isolation().orElse("");
        return value.isBlank()
                ? new Wish(Isolation.namespaces(), "default")
                : parse(value, "the system property cage.isolation");
    }

    /** Returns whether auto would give a policy Landlock. False if that cannot be found out now. */
    boolean wouldFallBack(SandboxPolicy policy) {
        try {
            return prohibition(policy).isPresent();
        } catch (SandboxException e) {
            return false;
        }
    }

    /** Tries Landlock with the default policy. */
    Trial tryLandlock() {
        try {
            return trials.of(
                    SandboxPolicy.builder().isolation(Isolation.landlock()).build());
        } catch (SandboxException e) {
            return Trial.failed(e);
        }
    }

    private static Wish parse(String value, String source) throws SandboxException {
        try {
            return new Wish(Isolation.named(value), source);
        } catch (IllegalArgumentException e) {
            throw new SandboxException(source + ": " + e.getMessage() + "; correct it, or remove it", e);
        }
    }

    /** A container that masks its /proc still allows namespaces to a policy that needs no fresh one. */
    private Optional<Explanation> prohibition(SandboxPolicy policy) throws SandboxException {
        boolean freshProc = trials.needsFreshProc(policy);
        if (!known.containsKey(freshProc)) {
            trying.lock();
            try {
                if (!known.containsKey(freshProc)) {
                    known.put(freshProc, tryNamespaces(freshProc));
                }
            } finally {
                trying.unlock();
            }
        }
        return Optional.ofNullable(Objects.requireNonNull(known.get(freshProc)).explanation());
    }

    /** A shortage passes, and an earlier command can cause one, so it must never select the weaker isolation. */
    private Trial tryNamespaces(boolean freshProc) throws SandboxException {
        Trial trial = trials.of(SandboxPolicy.builder()
                .isolation(Isolation.namespaces())
                .mountProc(freshProc)
                .build());
        Explanation failure = trial.explanation();
        if (failure != null && !trial.forbidsNamespaces()) {
            throw failure.toException();
        }
        return trial;
    }
}
