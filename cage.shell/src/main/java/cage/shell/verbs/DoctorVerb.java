package cage.shell.verbs;

import cage.api.CeilingException;
import cage.api.Command;
import cage.api.Examination;
import cage.api.Isolation;
import cage.api.Redirect;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.shell.Services;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.dto.BackendDTO;
import cage.shell.dto.CeilingDTO;
import cage.shell.dto.ExaminationDTO;
import cage.shell.terminal.Transcript;
import cage.shell.view.DtoList;
import cage.shell.view.Dtos;
import cage.shell.view.Json;
import cage.shell.view.Views;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;

/**
 * {@code doctor}: shows each backend's diagnosis, or what a command meets in its sandbox. The status says whether
 * {@code run} would work.
 */
final class DoctorVerb extends Verb {
    /** The options that mean something without a command. */
    private static final Set<String> OF_THE_HOST = Set.of("--json", "--isolation");

    DoctorVerb() {
        super(
                "doctor",
                "[--json] [--isolation NAME] [[OPTIONS] [--] COMMAND...]",
                "Says what this host lacks, or what a command lacks in its sandbox.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addOption(Arguments.jsonOption())
                .addOption(Arguments.backendOption())
                .addOption(Foreground.ttyOption());
        CommandWords.define(model);
        PolicyArguments.define(model);
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException, InterruptedException {
        arguments.exclude("--json", "--tty", "the command's terminal would write into the JSON");
        // An option whose value was forgotten has taken the command, so its complaint comes first.
        SandboxPolicy policy = PolicyArguments.read(arguments, caller);
        if (!arguments.rest().isEmpty() || policy.image().isPresent()) {
            return examine(RunVerb.inForeground(policy, caller), arguments, caller);
        }
        arguments.require(
                arguments.inOrder().stream().allMatch(given -> OF_THE_HOST.contains(given.option())),
                "no command was given");
        return diagnose(policy.isolation(), arguments, caller);
    }

    private static VerbReply examine(SandboxPolicy asked, Arguments arguments, VerbCaller caller)
            throws IOException, InterruptedException {
        Command main = CommandWords.read(arguments, asked);
        SandboxLauncher launcher = arguments.launcher(caller.services());
        JudgedLaunch judged = JudgedLaunch.prepare(launcher, asked, caller);
        SandboxPolicy policy = judged.inForce();
        boolean tty = arguments.has("--tty");
        Examination examination;
        // Unless it is asked for, the command gets no way to write to the terminal on which the report will be read.
        try (Foreground foreground = new Foreground(caller, arguments, main, policy.grace(), false, tty)) {
            Command command = tty
                    ? foreground.command()
                    : foreground.command().toBuilder()
                            .stdout(Redirect.pipe())
                            .stderr(Redirect.stdout())
                            .build();
            examination = judged.launch(ready -> launcher.examine(ready, command, process -> {
                try (Closeable transcript = tty
                        ? () -> {}
                        : new Transcript(process.getInputStream(), caller.err(), !policy.pidNamespace())) {
                    foreground.await(process);
                }
            }));
        }
        ExaminationDTO report = Dtos.of(examination);
        return new VerbReply(
                examination.succeeded() ? 0 : VerbReply.NO, arguments.has("--json") ? Json.write(report) : report);
    }

    private static VerbReply diagnose(Optional<Isolation> isolation, Arguments arguments, VerbCaller caller)
            throws SandboxException {
        Services services = caller.services();
        List<BackendDTO> backends = services.backends().stream()
                .map(backend -> Dtos.of(
                        backend, isolation.map(backend::diagnose).orElseGet(backend::diagnose), services.selected()))
                .toList();
        if (backends.isEmpty()) {
            throw new IllegalStateException("no backend is installed: add cage.backend.helper or cage.backend.jnr");
        }
        for (BackendDTO backend : backends) {
            backend.ceilings = backend.selected ? ceilings(services.launcher()) : null;
        }
        boolean healthy = backends.stream().anyMatch(backend -> backend.selected && backend.usable);
        return new VerbReply(
                healthy ? 0 : VerbReply.NO,
                arguments.has("--json") ? Json.write(backends) : new DtoList<>(backends, Views::diagnoses));
    }

    private static @Nullable List<CeilingDTO> ceilings(SandboxLauncher launcher) throws SandboxException {
        try {
            return launcher.ceilings().stream().map(Dtos::of).toList();
        } catch (CeilingException unreadable) {
            return null; // The diagnosis says why.
        }
    }
}
