package cage.core.launch.impl;

import cage.api.Command;
import cage.api.Diagnosis;
import cage.api.Examination;
import cage.api.PipelineStep;
import cage.api.RunResult;
import cage.api.SandboxBackend;
import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.core.names.impl.Names;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An engine as one caller sees it. */
public class Launcher implements SandboxLauncher {
    private final Engine engine;
    private final @Nullable Caller caller;
    private final SandboxBackend backend;

    /**
     * Creates one.
     *
     * @param caller null outside OSGi
     */
    public Launcher(Engine engine, @Nullable Caller caller) {
        this.engine = engine;
        this.caller = caller;
        backend = new Backend(engine);
    }

    @Override
    public SandboxProcess start(SandboxPolicy policy, Command command) throws SandboxException {
        return start(Names.generate(), policy, command);
    }

    @Override
    public SandboxProcess start(String name, SandboxPolicy policy, Command command) throws SandboxException {
        return new Launch(engine, caller, name, policy, Objects.requireNonNull(command, "command"), false)
                .start(Launch::toNewSandbox);
    }

    @Override
    public List<SandboxProcess> startPipeline(List<PipelineStep> steps) throws SandboxException {
        return Pipeline.start(engine, this, steps);
    }

    @Override
    public RunResult run(SandboxPolicy policy, Command command) throws SandboxException, InterruptedException {
        return run(Names.generate(), policy, command);
    }

    @Override
    public RunResult run(String name, SandboxPolicy policy, Command command)
            throws SandboxException, InterruptedException {
        return new Launch(engine, caller, name, policy, Objects.requireNonNull(command, "command"), true)
                .run(Launch::toNewSandbox);
    }

    @Override
    public Examination examine(SandboxPolicy policy, Command command) throws SandboxException, InterruptedException {
        return new ObservedLaunch(engine, caller, policy, command).run();
    }

    @Override
    public Examination examine(SandboxPolicy policy, Command command, Examination.Attendant attendant)
            throws IOException, InterruptedException {
        return new ObservedLaunch(engine, caller, policy, command)
                .attend(Objects.requireNonNull(attendant, "attendant"));
    }

    @Override
    public SandboxProcess open(SandboxPolicy policy) throws SandboxException {
        return open(Names.generate(), policy);
    }

    @Override
    public SandboxProcess open(String name, SandboxPolicy policy) throws SandboxException {
        return new Launch(engine, caller, name, policy, null, false).start(Launch::toNewSandbox);
    }

    @Override
    public SandboxPool prepare(SandboxPolicy policy, int size) throws SandboxException {
        return Pool.filled(engine, caller, policy, size);
    }

    @Override
    public SandboxDirectory directory() {
        return new Directory(engine, caller);
    }

    @Override
    public SandboxBackend backend() {
        return backend;
    }

    /** The engine is shared, and containers call the {@code close()} of any object that has one. */
    private static final class Backend implements SandboxBackend {
        private final Engine engine;

        Backend(Engine engine) {
            this.engine = engine;
        }

        @Override
        public String name() {
            return engine.name();
        }

        @Override
        public Diagnosis diagnose() {
            return engine.diagnose();
        }

        @Override
        public String toString() {
            return name();
        }
    }
}
