package cage.core.launch.impl;

import cage.api.Ceiling;
import cage.api.Command;
import cage.api.Load;
import cage.api.PipelineStep;
import cage.api.RunResult;
import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.core.ceiling.impl.Capacity;
import cage.core.sandbox.impl.Execution;
import cage.core.sandbox.impl.MainCommand;
import cage.core.sandbox.impl.Owner;
import cage.core.wire.impl.Names;
import java.io.IOException;
import java.util.List;
import java.util.Objects;

/** The ways to start sandboxes, for one owner. A subclass adds the doctor's part. */
public abstract class Launcher implements SandboxLauncher {
    private final Engine engine;
    private final Owner owner;

    /** Creates one. */
    protected Launcher(Engine engine, Owner owner) {
        this.engine = engine;
        this.owner = owner;
    }

    @Override
    public SandboxProcess start(SandboxPolicy policy, Command command) throws SandboxException {
        return start(Names.generate(), policy, command);
    }

    @Override
    public SandboxProcess start(String name, SandboxPolicy policy, Command command) throws SandboxException {
        return new Launch(engine, owner, name, policy, Objects.requireNonNull(command, "command"))
                .start(this::toNewSandbox);
    }

    @Override
    public List<SandboxProcess> startPipeline(List<PipelineStep> steps) throws SandboxException {
        return Pipeline.start(engine, owner, steps, this::toNewSandbox);
    }

    @Override
    public RunResult run(SandboxPolicy policy, Command command) throws SandboxException, InterruptedException {
        return run(Names.generate(), policy, command);
    }

    @Override
    public RunResult run(String name, SandboxPolicy policy, Command command)
            throws SandboxException, InterruptedException {
        return new Launch(engine, owner, name, policy, Objects.requireNonNull(command, "command"))
                .run(this::toNewSandbox);
    }

    @Override
    public SandboxProcess open(SandboxPolicy policy) throws SandboxException {
        return open(Names.generate(), policy);
    }

    @Override
    public SandboxProcess open(String name, SandboxPolicy policy) throws SandboxException {
        return new Launch(engine, owner, name, policy, null).start(this::toNewSandbox);
    }

    @Override
    public SandboxPool prepare(SandboxPolicy policy, int size) throws SandboxException {
        return Pool.filled(engine, owner, policy, size);
    }

    @Override
    public SandboxDirectory directory() {
        return new Directory(engine, owner);
    }

    @Override
    public SandboxPolicy check(SandboxPolicy policy) throws SandboxException {
        return engine.gate().check(policy);
    }

    @Override
    public List<Ceiling> ceilings() throws SandboxException {
        return engine.gate().bounds().ceilings();
    }

    @Override
    public Load load() {
        return Capacity.OF_JVM.load();
    }

    private Execution toNewSandbox(Clearance clearance, MainCommand main) throws IOException {
        return engine.gate().launch(clearance, owner, main);
    }
}
