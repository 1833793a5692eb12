package cage.core.sandbox.impl;

import cage.api.Isolation;
import cage.api.SandboxException;
import cage.core.plan.impl.CommandPlan;
import cage.core.spi.Channel;
import cage.core.spi.ProcessId;
import cage.core.wire.impl.Ending;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Fields;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Requests;
import cage.core.wire.impl.Step;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A sandbox's main command, whose end is the sandbox's. A sandbox that waits has one that has no command yet. */
final class MainExecution extends Execution {
    private static final Logger LOG = LoggerFactory.getLogger(MainExecution.class);

    /** How long an init has to pass on the last output before it is killed. Only a stopped one needs so long. */
    private static final Duration TIME_TO_DRAIN = Duration.ofSeconds(1);

    private final Sandbox sandbox;
    private final AtomicBoolean startedOrLetGo = new AtomicBoolean();

    private volatile List<MainCommand.Observer> observers = List.of();
    private volatile boolean tied = true;
    private volatile boolean reliesOnInit;

    MainExecution(Owner owner, Channel channel, Sandbox sandbox) {
        super(owner, channel, sandbox, sandbox.init().isPresent());
        this.sandbox = sandbox;
    }

    /** Says which command is about to be sent. */
    void expect(MainCommand main, CommandPlan plan) {
        expect(plan);
        tied = main.isTied(sandbox.plan());
        reliesOnInit = plan.reliesOnInit();
        observers = main.observers();
    }

    @Override
    Optional<ProcessId> init() {
        return sandbox.init();
    }

    @Override
    Optional<ProcessId> anchor() {
        return sandbox.last();
    }

    @Override
    Isolation isolation() {
        return sandbox.plan().confinement().isolation();
    }

    @Override
    boolean standsForInit() {
        return sandbox.plan().confinement().endsWithInit();
    }

    @Override
    Belongings belongings() {
        return sandbox.belongings();
    }

    @Override
    Door door(String name) throws SandboxException {
        if (!sandbox.plan().confinement().hasDoor()) {
            throw Door.missing(name);
        }
        if (isOver()) {
            throw new SandboxException("cannot exec in the sandbox " + name + ": it has ended");
        }
        reliesOnInit = true; // It may come to hold the output of further commands.
        return sandbox.door();
    }

    @Override
    boolean isTied() {
        return tied;
    }

    @Override
    void untie() {
        if (tied) {
            tied = false;
            ask(Requests.untie());
        }
    }

    @Override
    void deliver(int signal) {
        boolean kill = signal == Protocol.SIGKILL;
        // Output that the init has not yet passed on would die with it, so it first gets to do the killing itself.
        if (kill && reliesOnInit && hasStarted()) {
            ask(Requests.signal(signal));
            if (awaitEnd(TIME_TO_DRAIN)) {
                return;
            }
        }
        // An init that outlives the command hears first: it tells waiters of the kill, and cuts its last output short.
        if (kill && !standsForInit()) {
            ask(Requests.signal(signal));
            sendByPidfd(signal);
        } else if (!sendByPidfd(signal)) {
            ask(Requests.signal(signal));
        }
    }

    private boolean sendByPidfd(int signal) {
        ProcessId target = subject().orElse(null);
        if (target == null) {
            return false;
        }
        try {
            owner.roster().driver().signal(target, signal);
            return true;
        } catch (IOException e) {
            LOG.warn("Cannot signal process {}, so its init is asked to", target.pid(), e);
            return false;
        }
    }

    @Override
    void onStart() {
        for (MainCommand.Observer observer : observers) {
            observer.started();
        }
        belongings().commandStarted();
        tellIfDetached();
    }

    @Override
    void onReport(Ending end) {
        if (hasStarted()) {
            sandbox.testament().reported(end.outcome());
        }
    }

    @Override
    void keepRecord() {
        if (hasStarted() && !tied) {
            sandbox.testament().secure(init().orElseThrow(), () -> ask(Requests.record()));
        }
    }

    @Override
    void onLetGo() {
        tellIfDetached();
    }

    /** The report of the start can cross with a thread that lets go, so whichever comes second tells. */
    private void tellIfDetached() {
        if (startedOrLetGo.getAndSet(true)) {
            ProcessId last = sandbox.last().orElseThrow();
            sandbox.testament().lost();
            observers.forEach(observer -> observer.detached(last));
        }
    }

    @Override
    public void observed(Fields call) {
        for (MainCommand.Observer observer : observers) {
            observer.observed(call);
        }
    }

    /** The launch fails only when the init has gone, so that nothing of the sandbox remains. */
    @Override
    public void failed(Failure reported) {
        if (note(reported)) {
            observers.forEach(observer -> observer.stepFailed(reported));
        }
        if (reported.step() == Step.ENTER) {
            closed();
        }
    }

    @Override
    void onEnd(Ending end) {
        sandbox.ended(end);
        if (hasStarted()) {
            sandbox.testament().ended(end.outcome());
            for (MainCommand.Observer observer : observers) {
                observer.ended(end.outcome());
            }
        }
    }

    @Override
    String vanished() {
        return "the sandbox was killed before its command had started";
    }
}
