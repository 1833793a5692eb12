package cage.core.launch.impl;

import cage.api.Command;
import cage.api.PipelineStep;
import cage.api.Redirect;
import cage.api.SandboxException;
import cage.api.SandboxProcess;
import cage.core.explain.impl.Exceptions;
import cage.core.sandbox.impl.Handle;
import cage.core.sandbox.impl.Owner;
import cage.core.spi.HeldPipe;
import cage.core.wire.impl.Names;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts sandboxes that are joined by pipes. The JVM holds each pipe only until its reader has started, so end-of-file
 * and SIGPIPE pass from step to step as they do in a shell.
 */
final class Pipeline {
    private static final Logger LOG = LoggerFactory.getLogger(Pipeline.class);

    private Pipeline() {}

    static List<SandboxProcess> start(Engine engine, Owner owner, List<PipelineStep> given, Launch.Delivery delivery)
            throws SandboxException {
        List<PipelineStep> steps = List.copyOf(given);
        for (int i = 1; i < steps.size(); i++) {
            requirePipe("stdout", steps.get(i - 1).command().stdout(), i, "last");
            requirePipe("stdin", steps.get(i).command().stdin(), i + 1, "first");
        }
        List<Ticket> tickets = awaitTickets(engine, owner, steps);
        List<SandboxProcess> started = new ArrayList<>();
        HeldPipe in = null;
        HeldPipe out = null;
        try {
            for (PipelineStep step : steps) {
                Command.Builder command = step.command().toBuilder();
                if (in != null) {
                    command.stdin(Redirect.from(in.path()));
                }
                if (started.size() < steps.size() - 1) {
                    out = engine.driver().openPipe();
                    // A root caller's commands are other users, and may differ. Only who has the pipe can open it.
                    Files.setPosixFilePermissions(out.path(), PosixFilePermissions.fromString("rw-rw-rw-"));
                    command.stdout(Redirect.appendTo(out.path()));
                }
                started.add(new Launch(engine, owner, Names.generate(), step.policy(), command.build())
                        .start(tickets.get(started.size()), delivery));
                close(in);
                in = out;
                out = null;
            }
        } catch (IOException e) {
            throw Exceptions.of(e);
        } finally {
            if (started.size() < steps.size()) {
                started.forEach(SandboxProcess::close);
                tickets.subList(started.size(), steps.size())
                        .forEach(ticket -> ticket.seat().release());
            }
            close(in);
            close(out);
        }
        List<SandboxProcess> all = List.copyOf(started);
        all.forEach(process -> ((Handle) process).keepReachable(all));
        return all;
    }

    private static List<Ticket> awaitTickets(Engine engine, Owner owner, List<PipelineStep> steps)
            throws SandboxException {
        List<Ticket.Request> requests = steps.stream()
                .map(step -> new Ticket.Request(step.policy(), step.command()))
                .toList();
        try {
            return requests.isEmpty() ? List.of() : Ticket.forAll(engine.gate(), owner, requests);
        } catch (Ticket.Denial denial) {
            PipelineStep step = steps.get(denial.request);
            throw new Launch(engine, owner, Names.generate(), step.policy(), step.command()).deny(denial);
        }
    }

    private static void requirePipe(String stream, Redirect redirect, int step, String exception) {
        if (!redirect.kind().equals(Redirect.Kind.PIPE)) {
            throw new IllegalArgumentException("the " + stream + " of step " + step + " must be a pipe, and is: "
                    + redirect + "; only the " + exception + " step of a pipeline can redirect it");
        }
    }

    private static void close(@Nullable HeldPipe pipe) {
        try {
            if (pipe != null) {
                pipe.close();
            }
        } catch (IOException e) {
            LOG.debug("Cannot close a pipe", e);
        }
    }
}
