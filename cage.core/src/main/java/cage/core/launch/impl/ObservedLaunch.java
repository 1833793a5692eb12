package cage.core.launch.impl;

import cage.api.Changes;
import cage.api.Command;
import cage.api.Examination;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.core.examination.impl.Examiner;
import cage.core.names.impl.Names;
import cage.core.plan.impl.Host;
import cage.core.plan.impl.Plan;
import cage.core.wire.impl.Failure;
import java.io.IOException;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A launch whose init reports the calls that fail, and the report that comes of it. */
final class ObservedLaunch {
    private final Engine engine;
    private final @Nullable Caller caller;
    private final SandboxPolicy policy;
    private final Command command;
    private @Nullable Examiner examiner;
    private @Nullable Job job;

    ObservedLaunch(Engine engine, @Nullable Caller caller, SandboxPolicy policy, Command command) {
        this.engine = engine;
        this.caller = caller;
        this.policy = policy.toBuilder().stopWithCaller(true).build();
        this.command = Objects.requireNonNull(command, "command");
    }

    Examination run() throws SandboxException, InterruptedException {
        RunResult result;
        try {
            result = launch(true).run(this::send);
        } catch (SandboxException e) {
            return explain(e);
        }
        try {
            Optional<Changes> changes = result.changes();
            if (changes.isPresent()) {
                changes.get().close();
            }
        } catch (IOException e) {
            throw Engine.asSandboxException(e);
        }
        return Objects.requireNonNull(examiner).report(result);
    }

    Examination attend(Examination.Attendant attendant) throws IOException, InterruptedException {
        SandboxProcess process;
        try {
            process = launch(false).start(this::send);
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

    private Launch launch(boolean capture) {
        return new Launch(engine, caller, Names.generate(), policy, command, capture);
    }

    private Job send(Launch launch) throws IOException {
        Plan plan = engine.compile(
                policy, Examiner.callsToObserve(policy, Host.current().architecture()));
        examiner = new Examiner(plan, command);
        job = launch.toNewSandbox(plan, examiner::observe);
        return job;
    }

    private Examination explain(SandboxException e) throws SandboxException {
        Failure failure = Optional.ofNullable(job)
                .flatMap(Job::failure)
                .filter(Examiner::explains)
                .orElseThrow(() -> e);
        return Objects.requireNonNull(examiner).report(failure, String.valueOf(e.getMessage()));
    }
}
