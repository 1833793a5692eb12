package cage.core.launch.impl;

import cage.api.Outcome;
import cage.core.spi.Driver;
import cage.core.spi.ProcessId;
import cage.core.wire.impl.Ending;
import cage.core.wire.impl.Protocol;
import cage.core.wire.impl.Requests;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gets SIGTERM and SIGKILL to one job: through a pidfd of its supervisor, or by asking the init. */
final class Signals {
    private static final Logger LOG = LoggerFactory.getLogger(Signals.class);

    /** How long an init has to pass on the last output before it is killed. Only a stopped one needs so long. */
    private static final Duration TIME_TO_DRAIN = Duration.ofSeconds(1);

    private final Job job;
    private final Driver driver;
    private volatile boolean outputIsRelayed;
    private volatile boolean killRequested;

    Signals(Job job, Driver driver) {
        this.job = job;
        this.driver = driver;
    }

    /** Says whether the command's output may pass through the init on its way. */
    void expectRelay(boolean relayed) {
        outputIsRelayed = relayed;
    }

    boolean killRequested() {
        return killRequested;
    }

    void send(int number) {
        if (job.isOver()) {
            return;
        }
        if (number == Protocol.SIGKILL) {
            killRequested = true;
            // Output that the init has not yet passed on would die with it, so it first gets to do the killing itself.
            if (outputIsRelayed && job.hasStarted()) {
                askInit(number);
                if (job.awaitEnd(TIME_TO_DRAIN)) {
                    return;
                }
            }
        }
        // Without a PID namespace, the command's parent may still be passing output on, which a kill cuts short.
        if (!job.isMain() || !signalSupervisor(number) || (number == Protocol.SIGKILL && !job.hasPidNamespace())) {
            askInit(number);
        }
    }

    /** Without a PID namespace, the command's parent cannot tell who sent the SIGKILL. */
    Ending withBlame(Ending end) {
        Outcome outcome = end.outcome();
        if (!killRequested || outcome.limit().isPresent() || outcome.signal().orElse(0) != Protocol.SIGKILL) {
            return end;
        }
        return end.with(outcome.toBuilder().killed(true).build());
    }

    private boolean signalSupervisor(int number) {
        ProcessId target = job.supervisor().or(job::init).orElse(null);
        if (target == null) {
            return false;
        }
        try {
            driver.signal(target, number);
            return true;
        } catch (IOException e) {
            LOG.warn("Cannot signal process {}, so its init is asked to", target.pid(), e);
            return false;
        }
    }

    private void askInit(int number) {
        job.send(List.of(Requests.signal(number)));
    }
}
