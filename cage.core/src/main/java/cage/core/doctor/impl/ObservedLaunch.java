package cage.core.doctor.impl;

import cage.api.Changes;
import cage.api.Command;
import cage.api.Examination;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.core.explain.impl.Exceptions;
import cage.core.host.Host;
import cage.core.launch.impl.Clearance;
import cage.core.launch.impl.Engine;
import cage.core.launch.impl.Launch;
import cage.core.launch.impl.PlannedSandbox;
import cage.core.sandbox.impl.Execution;
import cage.core.sandbox.impl.MainCommand;
import cage.core.sandbox.impl.Owner;
import cage.core.wire.impl.Names;
import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A launch whose init reports the calls that fail, and the report that comes of it. */
public final class ObservedLaunch {
    private final Engine engine;
    private final Owner owner;
    private final SandboxPolicy policy;
    private final Command command;
    private @Nullable Examiner examiner;

    /** Creates one, and launches nothing yet. */
    public ObservedLaunch(Engine engine, Owner owner, SandboxPolicy policy, Command command) {
        this.engine = engine;
        this.owner = owner;
        // A gateway in another JVM would not tell of the connections.
        this.policy = policy.toBuilder()
                .network(policy.network().ownGateway(false))
                .stopWithCaller(true)
                .build();
        this.command = Objects.requireNonNull(command, "command");
    }

    /** Runs the command to its end. */
    public Examination run() throws SandboxException, InterruptedException {
        RunResult result;
        try {
            result = launch().run(this::send);
        } catch (SandboxException e) {
            return explain(e);
        }
        try {
            Optional<Changes> changes = result.changes();
            if (changes.isPresent()) {
                changes.get().close();
            }
        } catch (IOException e) {
            throw Exceptions.of(e);
        }
        return Objects.requireNonNull(examiner).report(result);
    }

    /** Starts the command, and kills it once the attendant returns. */
    public Examination attend(Examination.Attendant attendant) throws IOException, InterruptedException {
        SandboxProcess process;
        try {
            process = launch().start(this::send);
        } catch (SandboxException e) {
            return explain(e);
        }
        try (process) {
            attendant.attend(process);
            process.kill();
            RunResult result = RunResult.builder(process.await()).build();
            return Objects.requireNonNull(examiner).report(result);
        }
    }

    private Launch launch() {
        return new Launch(engine, owner, Names.generate(), policy, command);
    }

    private Execution send(Clearance clearance, MainCommand main) throws IOException {
        PlannedSandbox planned =
                engine.gate().plan(clearance, command, new Calls(Host.current().architecture()).toTable());
        examiner = new Examiner(
                engine.gate(), planned.plan(), planned.plan().root().complete(command));
        return planned.launch(owner, main.with(examiner));
    }

    private Examination explain(SandboxException e) throws SandboxException {
        return Optional.ofNullable(examiner)
                .flatMap(known -> known.reportRefusal(String.valueOf(e.getMessage())))
                .orElseThrow(() -> e);
    }
}
