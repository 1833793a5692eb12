package cage.shell.verbs;

import cage.api.Command;
import cage.api.Outcome;
import cage.api.PolicyOption;
import cage.api.SandboxDirectory;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.view.Dtos;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Model.CommandSpec;

/** {@code exec}: runs a further command in a live sandbox. */
final class ExecVerb extends Verb {
    /** The options of a policy that a single command has too. */
    private static final List<String> OPTIONS =
            List.of("chdir", "env", "keep-env", "timeout", "cpu-time", "memory", "max-output");

    ExecVerb() {
        super("exec", "[OPTIONS] NAME [--] COMMAND...", "Runs a further command in a running sandbox.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addPositional(Arguments.sandboxParameter("The sandbox."))
                .addPositional(Arguments.commandParameter(1, "The program and its arguments."))
                .addOption(Arguments.backendOption())
                .addOption(Foreground.ttyOption());
        OPTIONS.forEach(
                name -> PolicyArguments.define(model, PolicyOption.named(name).orElseThrow()));
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException, InterruptedException {
        SandboxPolicy options = PolicyArguments.read(arguments, caller);
        arguments.require(!arguments.rest().isEmpty(), "no command was given");
        SandboxDirectory directory = arguments.launcher(caller.services()).directory();
        Command command = adjust(Command.builder(arguments.rest()), options);
        try (Foreground foreground = new Foreground(caller, arguments, command, options.grace(), false);
                SandboxProcess process = directory.exec(arguments.sandbox(), foreground.command())) {
            Outcome outcome = foreground.await(process);
            ExitStatus.explain(caller, outcome, Map.of());
            return new VerbReply(ExitStatus.status(outcome), Dtos.of(process.name(), outcome));
        }
    }

    private static Command adjust(Command.Builder adjusted, SandboxPolicy options) {
        options.directory().ifPresent(adjusted::directory);
        options.env().forEach(adjusted::env);
        options.keepEnv().forEach(adjusted::keepEnv);
        options.timeout().ifPresent(adjusted::timeout);
        options.cpuTime().ifPresent(adjusted::cpuTime);
        options.memory().ifPresent(adjusted::memory);
        options.maxOutput().ifPresent(adjusted::maxOutput);
        return adjusted.build();
    }
}
