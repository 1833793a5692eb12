package cage.api;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.osgi.annotation.versioning.ProviderType;

/** The launch that a {@link SandboxListener} hears of. */
@ProviderType
public interface SandboxEvent {
    /** How a command gets to its sandbox. Compare with {@code equals}; later releases may add routes. */
    final class Route extends Named {
        /** A sandbox is set up for it. */
        public static final Route FRESH = new Route("fresh");

        /** It takes one that waited in a pool. */
        public static final Route POOL_HIT = new Route("pool-hit");

        /** It was given to a pool, and got none of those that wait. */
        public static final Route POOL_MISS = new Route("pool-miss");

        /** It is a further command in a sandbox that runs. */
        public static final Route EXEC = new Route("exec");

        private Route(String name) {
            super(name);
        }
    }

    /** Returns the sandbox's name. */
    String name();

    /** Returns the name of the backend. */
    String backend();

    /**
     * Returns the policy as the caller gave it. For a sandbox that was found by name, it is as much as the sandbox tells.
     */
    SandboxPolicy policy();

    /** Returns the main or further command, or empty for a sandbox that was opened without one. */
    Optional<Command> command();

    /** Returns the sandbox's labels, with any that a ceiling adds. */
    default Map<String, String> labels() {
        return policy().labels();
    }

    /** Returns the route. */
    default Route route() {
        return Route.FRESH;
    }

    /** Returns how long the launch waited for its turn under a {@link Ceiling}, which is zero if it did not queue. */
    default Duration queueTime() {
        return Duration.ZERO;
    }

    /** Returns the time from the call to the command's start or to the failure, less the {@link #queueTime()}. */
    default Duration launchTime() {
        return Duration.ZERO;
    }
}
