package cage.core.launch.impl;

import cage.api.Command;
import cage.api.PipelineStep;
import cage.api.RunResult;
import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.core.plan.impl.CommandLimits;
import cage.core.sandbox.impl.Owner;
import cage.core.wire.impl.Names;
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
        return new Launch(engine, name, policy, Objects.requireNonNull(command, "command")).start(toNewSandbox(policy));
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
        return new Launch(engine, name, policy, Objects.requireNonNull(command, "command")).run(toNewSandbox(policy));
    }

    @Override
    public SandboxProcess open(SandboxPolicy policy) throws SandboxException {
        return open(Names.generate(), policy);
    }

    @Override
    public SandboxProcess open(String name, SandboxPolicy policy) throws SandboxException {
        return new Launch(engine, name, policy, null).start(toNewSandbox(policy));
    }

    @Override
    public SandboxPool prepare(SandboxPolicy policy, int size) throws SandboxException {
        return Pool.filled(engine, owner, policy, size);
    }

    @Override
    public SandboxDirectory directory() {
        return new Directory(engine, owner);
    }

    private Launch.Route toNewSandbox(SandboxPolicy policy) {
        return main -> engine.gate()
                .admit(CommandLimits.tighten(policy, main.command()))
                .launch(owner, main);
    }
}
