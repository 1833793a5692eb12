package cage.shell;

import cage.api.Command;
import cage.api.Examination;
import cage.api.Redirect;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.shell.dto.BackendDTO;
import cage.shell.dto.ExaminationDTO;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;

/**
 * {@code doctor}: shows each backend's diagnosis, or what a command meets in its sandbox. The status says whether
 * {@code run} would work.
 */
final class Doctor extends Verb {
    Doctor() {
        super(
                "doctor",
                "[--json] [[OPTIONS] [--] COMMAND...]",
                "Says what this host lacks, or what a command lacks in its sandbox.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addPositional(Arguments.commandParameter(0))
                .addOption(Arguments.jsonOption())
                .addOption(Arguments.backendOption())
                .addOption(Foreground.ttyOption());
        PolicyArguments.define(model);
    }

    @Override
    protected Reply execute(Arguments arguments, Caller caller) throws IOException, InterruptedException {
        arguments.exclude("--json", "--tty", "the command's terminal would write into the JSON");
        // An option whose value was forgotten has taken the command, so its complaint comes first.
        SandboxPolicy policy = PolicyArguments.read(arguments, caller);
        if (!arguments.rest().isEmpty()) {
            return examine(Run.inForeground(policy, caller), arguments, caller);
        }
        arguments.require(
                arguments.inOrder().stream().allMatch(given -> given.option().equals("--json")),
                "no command was given");
        return diagnose(arguments, caller);
    }

    private static Reply examine(SandboxPolicy policy, Arguments arguments, Caller caller)
            throws IOException, InterruptedException {
        SandboxLauncher launcher = arguments.launcher(caller.services());
        UnpackProgress.show(policy, caller);
        boolean tty = arguments.has("--tty");
        Examination examination;
        // Unless it is asked for, the command gets no way to write to the terminal on which the report will be read.
        try (Foreground foreground = new Foreground(caller, arguments, policy.grace(), false, tty)) {
            Command command = tty
                    ? foreground.command()
                    : foreground.command().toBuilder()
                            .stdout(Redirect.pipe())
                            .stderr(Redirect.stdout())
                            .build();
            examination = launcher.examine(policy, command, process -> {
                try (Closeable transcript = tty
                        ? () -> {}
                        : new Transcript(process.getInputStream(), caller.err(), !policy.pidNamespace())) {
                    foreground.await(process);
                }
            });
        }
        ExaminationDTO report = Dtos.of(examination);
        return new Reply(examination.succeeded() ? 0 : Reply.NO, arguments.has("--json") ? Json.write(report) : report);
    }

    private static Reply diagnose(Arguments arguments, Caller caller) {
        Services services = caller.services();
        List<BackendDTO> backends = services.backends().stream()
                .map(backend -> Dtos.of(backend, services.selected()))
                .toList();
        if (backends.isEmpty()) {
            throw new IllegalStateException("no backend is installed: add cage.backend.helper or cage.backend.jnr");
        }
        boolean healthy = backends.stream().anyMatch(backend -> backend.selected && backend.usable);
        return new Reply(
                healthy ? 0 : Reply.NO,
                arguments.has("--json") ? Json.write(backends) : new Listing<>(backends, Views::diagnoses));
    }
}
