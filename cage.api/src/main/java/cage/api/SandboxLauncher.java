package cage.api;

import java.io.IOException;
import java.util.List;
import org.osgi.annotation.versioning.ProviderType;

/**
 * Starts sandboxes.
 *
 * <p>When a {@code start} method returns, the command is executing. If any method here throws, no process of that
 * sandbox remains. Starting is not interrupted: the thread keeps its interrupt status.
 *
 * <p>An operator's {@link Ceiling} can refuse a launch with a {@link CeilingException}, or have it wait for its turn. An
 * interrupt ends that wait: a method that cannot throw {@link InterruptedException} throws a {@link SandboxException}.
 *
 * <p>A name is 1 to 64 of {@code A-Z a-z 0-9 . _ -} and starts with a letter or digit; any other is an
 * {@link IllegalArgumentException}. Names are shared by all of a user's JVMs and backends in one network namespace.
 */
@ProviderType
public interface SandboxLauncher {
    /**
     * Starts a command in a new sandbox with a generated name.
     *
     * @throws CommandNotFoundException if the command does not exist in the sandbox
     * @throws CommandNotExecutableException if it exists and cannot be executed
     * @throws SandboxUnavailableException if this host cannot run sandboxes, or the backend has stopped
     * @throws SandboxException if another step fails; the message names the step, its subject and the cause
     */
    SandboxProcess start(SandboxPolicy policy, Command command) throws SandboxException;

    /**
     * Starts a command in a new sandbox with the given name.
     *
     * @throws NameInUseException if a sandbox holds the name; nothing has run
     */
    SandboxProcess start(String name, SandboxPolicy policy, Command command) throws SandboxException;

    /**
     * Starts each step in a new sandbox, with its stdout joined to the next one's stdin, as
     * {@link ProcessBuilder#startPipeline} joins processes. The bytes do not pass through this JVM, and the handles'
     * streams at a joint are empty. Each handle stands for its own step, and keeps all steps from being collected.
     *
     * @return the handles, in the order of the steps
     * @throws IllegalArgumentException if a stream at a joint is redirected; nothing has run
     * @throws SandboxException as {@link #start(SandboxPolicy, Command)} does; the earlier steps were killed and are gone
     * @throws UnsupportedOperationException from a fake launcher that does not implement it
     */
    default List<SandboxProcess> startPipeline(List<PipelineStep> steps) throws SandboxException {
        throw new UnsupportedOperationException(getClass().getName() + " does not implement startPipeline");
    }

    /** Like {@link #startPipeline(List)}, with one policy for the sandboxes of all the commands. */
    default List<SandboxProcess> startPipeline(SandboxPolicy policy, List<Command> commands) throws SandboxException {
        return startPipeline(commands.stream()
                .map(command -> PipelineStep.of(policy, command))
                .toList());
    }

    /**
     * Runs a command to its end in a new sandbox that is tied to this JVM, whatever the policy says.
     *
     * <p>An output that is a pipe is captured up to {@link Command#captureLimit()}, and an input that is a pipe is
     * empty. Output that the default limit cuts is {@linkplain Outcome#outputLost() lost}, so the run does not succeed.
     * No size or order of output can deadlock, and no background process can delay the return.
     *
     * @throws InterruptedException if the thread is interrupted; the sandbox was killed and is gone
     */
    RunResult run(SandboxPolicy policy, Command command) throws SandboxException, InterruptedException;

    /** Like {@link #run(SandboxPolicy, Command)}, under the given name. */
    RunResult run(String name, SandboxPolicy policy, Command command) throws SandboxException, InterruptedException;

    /**
     * Runs a command as {@link #run(SandboxPolicy, Command)} does, and reports what it met in its sandbox: hidden paths,
     * refused writes, denied calls, the network and caps. Each of its system calls is slower meanwhile.
     *
     * <p>The policy is never widened. A command that is missing or cannot be executed gets a report too, and no
     * exception. Copy-on-write changes are discarded. This default observes nothing, and its report says so.
     */
    default Examination examine(SandboxPolicy policy, Command command) throws SandboxException, InterruptedException {
        return Examination.unobserved(run(policy, command));
    }

    /**
     * Like {@link #examine(SandboxPolicy, Command)}, for a command that is started as by {@link #start} and handed to
     * the attendant, such as a server. No output is captured.
     *
     * @throws IOException if the launch or the attendant fails
     */
    default Examination examine(SandboxPolicy policy, Command command, Examination.Attendant attendant)
            throws IOException, InterruptedException {
        try (SandboxProcess process = start(policy, command)) {
            attendant.attend(process);
            process.kill();
            return Examination.unobserved(RunResult.builder(process.await()).build());
        }
    }

    /**
     * Opens a sandbox with no main command, for {@link SandboxProcess#exec}. It stays until it is closed, terminated or
     * killed, or reaches a limit. The handle's streams are empty.
     */
    SandboxProcess open(SandboxPolicy policy) throws SandboxException;

    /** Like {@link #open(SandboxPolicy)}, under the given name. */
    SandboxProcess open(String name, SandboxPolicy policy) throws SandboxException;

    /**
     * Returns a pool that keeps {@code size} sandboxes, from 1 to 1024, set up and waiting for a command. The pool is
     * full when this returns, so a policy that cannot be set up fails here.
     */
    SandboxPool prepare(SandboxPolicy policy, int size) throws SandboxException;

    /**
     * Judges a policy as a launch would, but starts no command, waits for no turn and fetches no image.
     *
     * @return the policy that a launch would get now: with the defaults of any ceiling, and with its isolation
     * @throws CeilingException if a ceiling refuses it
     * @throws SandboxException if its isolation cannot enforce it, or this host has none for it
     */
    default SandboxPolicy check(SandboxPolicy policy) throws SandboxException {
        return policy;
    }

    /**
     * Returns the ceilings in force, of which each binds every launch. There is usually one or none.
     *
     * @throws CeilingException if one cannot be read
     */
    default List<Ceiling> ceilings() throws SandboxException {
        return List.of();
    }

    /** Returns what this JVM's launches amount to now, with or without a ceiling. */
    default Load load() {
        return Load.of(0, 0, 0);
    }

    /** Returns the directory of all of this user's sandboxes, whoever started them. */
    SandboxDirectory directory();

    /** Returns the backend behind this launcher. */
    SandboxBackend backend();
}
