package cage.core.launch.impl;

import cage.api.CeilingException;
import cage.api.Command;
import cage.api.Connection;
import cage.api.Outcome;
import cage.api.SandboxEvent;
import cage.api.SandboxEvent.Route;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.Text;
import cage.core.sandbox.impl.MainCommand;
import cage.core.spi.ProcessId;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells the log and the listeners of one command, main or further. Nothing goes back to the launch. */
final class Announcer implements MainCommand.Observer {
    /** What is known from the call. */
    record Subject(String name, String backend, String bundle, SandboxPolicy policy, Optional<Command> command) {}

    private record Event(
            String name,
            String backend,
            SandboxPolicy policy,
            Optional<Command> command,
            Map<String, String> labels,
            Route route,
            Duration queueTime,
            Duration launchTime)
            implements SandboxEvent {}

    private static final Logger LOG = LoggerFactory.getLogger("cage.events");

    private final Events events;
    private final Subject subject;
    private final long calledAt = System.nanoTime();

    private volatile Map<String, String> labels;
    private volatile Route route = Route.FRESH;
    private volatile Duration queueTime = Duration.ZERO;
    private volatile Duration launchTime = Duration.ZERO;

    Announcer(Events events, Subject subject) {
        this.events = events;
        this.subject = subject;
        labels = subject.policy().labels();
    }

    void labelled(Map<String, String> all) {
        labels = all;
    }

    void goes(Route way) {
        route = way;
    }

    void waited(Duration time) {
        queueTime = time;
    }

    @Override
    public void started() {
        Event event = afterLaunch();
        if (LOG.isInfoEnabled()) {
            String waited = queueTime.isZero() ? "" : " after " + queueTime.toMillis() + " ms in the queue";
            LOG.info("Started {} on {}{}: {}{}", who(), subject.backend(), waited, program(), context());
        }
        events.tell(isFurther() ? listener -> listener.execStarted(event) : listener -> listener.started(event));
    }

    /** A sandbox can make any number, so they leave room for the news of starts and ends. */
    @Override
    public void connection(Connection connection) {
        Event event = event();
        LOG.debug("{}: {}", subject.name(), connection);
        events.tellIfQuiet(listener -> listener.connection(event, connection));
    }

    void failed(SandboxException failure) {
        Event event = afterLaunch();
        if (LOG.isInfoEnabled()) {
            LOG.info(
                    "{} {} on {}: {}{}",
                    failure instanceof CeilingException ? "Refused" : "Could not start",
                    who(),
                    subject.backend(),
                    Text.printable(String.valueOf(failure.getMessage())),
                    context());
        }
        events.tell(
                isFurther()
                        ? listener -> listener.execFailed(event, failure)
                        : listener -> listener.failed(event, failure));
    }

    @Override
    public void ended(Outcome outcome) {
        Event event = event();
        if (LOG.isInfoEnabled()) {
            LOG.info("{} ended: {}; {}{}", who(), outcome, outcome.usage(), context());
        }
        events.tell(
                isFurther()
                        ? listener -> listener.execEnded(event, outcome)
                        : listener -> listener.ended(event, outcome));
    }

    @Override
    public void detached(ProcessId last) {
        Event event = event();
        LOG.info("{} is detached{}", who(), context());
        events.tell(listener -> listener.detached(event));
    }

    private Event afterLaunch() {
        launchTime = Duration.ofNanos(Math.max(0, System.nanoTime() - calledAt - queueTime.toNanos()));
        return event();
    }

    private Event event() {
        return new Event(
                subject.name(),
                subject.backend(),
                subject.policy(),
                subject.command(),
                labels,
                route,
                queueTime,
                launchTime);
    }

    private boolean isFurther() {
        return route.equals(Route.EXEC);
    }

    private String who() {
        return isFurther() ? "exec in " + subject.name() : subject.name();
    }

    /** Arguments can hold secrets and can be megabytes long, so only a debug log has them. */
    private String program() {
        Command command = subject.command().orElse(null);
        if (command == null) {
            return "no command";
        }
        if (LOG.isDebugEnabled()) {
            return command.toString();
        }
        return command.usesEntrypoint()
                ? "the entry point"
                : Text.quoted(command.arguments().get(0));
    }

    private String context() {
        String bundle = subject.bundle().isEmpty() ? "" : "; bundle " + Text.printable(subject.bundle());
        return labels.isEmpty() ? bundle : bundle + "; labels " + Text.labels(labels);
    }
}
