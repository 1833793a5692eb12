package cage.api;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.osgi.annotation.versioning.ProviderType;

/**
 * One live sandbox at one moment. Only the name and the state are always known; the rest needs an answer from the
 * supervisor. Pids are the host's. Pass the text through {@link Text#printable} before showing it.
 */
@ProviderType
public interface SandboxInfo {
    /** How a sandbox responds. Compare with {@code equals}; later releases may add states. */
    final class State extends Named {
        /** The supervisor answered. */
        public static final State RUNNING = new State("running");

        /** The supervisor did not answer, usually because it is stopped. It can be killed. */
        public static final State UNRESPONSIVE = new State("unresponsive");

        /** The supervisor is in a PID namespace that is not visible from here, so it cannot be signalled. */
        public static final State UNREACHABLE = new State("unreachable");

        private State(String name) {
            super(name);
        }
    }

    /** Returns the name. */
    String name();

    /** Returns the state. */
    State state();

    /** Returns the supervisor's pid. */
    OptionalLong pid();

    /** Returns the main command's pid. */
    OptionalLong commandPid();

    /** Returns when the sandbox was started. */
    Optional<Instant> started();

    /** Returns how many processes it has now, without the init. */
    OptionalInt processes();

    /** Returns the CPU time that it has used so far. */
    Optional<Duration> cpuTime();

    /** Returns the resident memory of its processes now, in bytes. */
    OptionalLong memory();

    /** Returns the name of the backend that started it. */
    Optional<String> backend();

    /** Returns the main command, cut after 8,000 characters. It is empty if there is none or it is unknown. */
    List<String> command();

    /** Returns its policy as {@link PolicyOption#describe} gives it, so without the values of variables. */
    Map<String, List<String>> policy();

    /** Returns the layers of confinement in force, such as {@code seccomp} and {@code landlock-scopes}. */
    List<String> layers();

    /** Returns the default layers that this kernel lacks. */
    List<String> missingLayers();

    /** Returns the pid of the JVM that started it, which may be gone. */
    OptionalLong callerPid();

    /** Returns the symbolic name of the bundle that started it. */
    Optional<String> callerBundle();
}
