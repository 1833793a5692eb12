package cage.core.sandbox.impl;

import cage.api.Isolation;
import cage.core.spi.Channel;
import cage.core.spi.ProcessId;
import cage.core.wire.impl.Ending;
import cage.core.wire.impl.Failure;
import cage.core.wire.impl.Fields;
import cage.core.wire.impl.Requests;
import java.util.Optional;

/** A command beside the main one. It is always tied, and only its init can signal it. */
final class FurtherExecution extends Execution {
    private final Door door;
    private final Belongings belongings;
    private final MainCommand.Observer observer;

    FurtherExecution(Owner owner, Channel channel, Door door, Belongings belongings, MainCommand.Observer observer) {
        super(owner, channel, InitConnection.NO_SET_UP, true);
        this.door = door;
        this.belongings = belongings;
        this.observer = observer;
    }

    @Override
    Optional<ProcessId> init() {
        return Optional.of(door.init());
    }

    @Override
    Optional<ProcessId> anchor() {
        return init();
    }

    @Override
    Isolation isolation() {
        return door.isolation();
    }

    @Override
    boolean standsForInit() {
        return false;
    }

    @Override
    Belongings belongings() {
        return belongings;
    }

    @Override
    Door door(String name) {
        return door;
    }

    @Override
    boolean isTied() {
        return true;
    }

    @Override
    void untie() {
        throw new IllegalStateException("a further command is tied to its caller; start it in the background instead");
    }

    @Override
    void deliver(int signal) {
        ask(Requests.signal(signal));
    }

    @Override
    void onStart() {
        observer.started();
    }

    @Override
    public void observed(Fields call) {}

    @Override
    public void failed(Failure reported) {
        note(reported);
        closed();
    }

    @Override
    void onEnd(Ending end) {
        if (hasStarted()) {
            observer.ended(end.outcome());
        }
    }

    @Override
    String vanished() {
        return "the sandbox ended before the command had started";
    }
}
