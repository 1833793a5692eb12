package cage.shell.verbs;

import cage.api.SandboxDirectory;
import cage.api.SandboxInfo;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.dto.SandboxDTO;
import cage.shell.view.DtoList;
import cage.shell.view.Dtos;
import cage.shell.view.Json;
import cage.shell.view.Views;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import picocli.CommandLine.Model.CommandSpec;

/** {@code ps}: lists the live sandboxes, and those that ended recently. */
final class PsVerb extends Verb {
    PsVerb() {
        super("ps", "[--json | --quiet] [--all] [--label KEY[=VALUE]]", "Lists this user's sandboxes.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addOption(Arguments.jsonOption())
                .addOption(Arguments.flag("--quiet", "Prints only the names."))
                .addOption(Arguments.flag("--all", "Also lists those that ended recently, with their outcomes."))
                .addOption(LabelFilter.option())
                .addOption(Arguments.backendOption());
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException {
        arguments.exclude("--json", "--quiet", "choose one form");
        Predicate<SandboxInfo> labelled = LabelFilter.read(arguments);
        SandboxDirectory directory = arguments.launcher(caller.services()).directory();
        List<SandboxInfo> found = arguments.has("--all") ? RecentEnds.afterTheLive(directory) : directory.list();
        List<SandboxInfo> chosen = found.stream().filter(labelled).toList();
        if (arguments.has("--quiet")) {
            return VerbReply.of(new DtoList<>(
                    chosen.stream().map(SandboxInfo::name).distinct().toList(), Views::lines));
        }
        List<SandboxDTO> sandboxes = chosen.stream().map(Dtos::of).toList();
        return VerbReply.of(
                arguments.has("--json") ? Json.write(sandboxes) : new DtoList<>(sandboxes, Views::sandboxes));
    }
}
