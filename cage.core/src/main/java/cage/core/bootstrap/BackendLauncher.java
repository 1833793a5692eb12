package cage.core.bootstrap;

import cage.api.Command;
import cage.api.Diagnosis;
import cage.api.Examination;
import cage.api.Isolation;
import cage.api.SandboxBackend;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.core.doctor.impl.Doctor;
import cage.core.doctor.impl.ObservedLaunch;
import cage.core.launch.impl.Engine;
import cage.core.launch.impl.Launcher;
import cage.core.sandbox.impl.Owner;
import java.io.IOException;
import java.util.Objects;

/** A backend as one owner sees it: the launcher, joined with the doctor. */
class BackendLauncher extends Launcher {
    private final Engine engine;
    private final Owner owner;
    private final SandboxBackend backend;

    BackendLauncher(Engine engine) {
        this(engine, engine.newOwner(""));
    }

    BackendLauncher(Engine engine, Owner owner) {
        super(engine, owner);
        this.engine = engine;
        this.owner = owner;
        backend = new Backend(engine);
    }

    @Override
    public Examination examine(SandboxPolicy policy, Command command) throws SandboxException, InterruptedException {
        return new ObservedLaunch(engine, owner, policy, command).run();
    }

    @Override
    public Examination examine(SandboxPolicy policy, Command command, Examination.Attendant attendant)
            throws IOException, InterruptedException {
        return new ObservedLaunch(engine, owner, policy, command)
                .attend(Objects.requireNonNull(attendant, "attendant"));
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
            return new Doctor(engine).diagnose();
        }

        @Override
        public Diagnosis diagnose(Isolation isolation) {
            return new Doctor(engine).diagnose(isolation);
        }

        @Override
        public String toString() {
            return name();
        }
    }
}
