package cage.shell.verbs;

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
import picocli.CommandLine.Model.CommandSpec;

/** {@code ps}: lists the live sandboxes. */
final class PsVerb extends Verb {
    PsVerb() {
        super("ps", "[--json | --quiet]", "Lists this user's sandboxes.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addOption(Arguments.jsonOption())
                .addOption(Arguments.flag("--quiet", "Prints only the names."))
                .addOption(Arguments.backendOption());
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException {
        arguments.exclude("--json", "--quiet", "choose one form");
        List<SandboxInfo> live =
                arguments.launcher(caller.services()).directory().list();
        if (arguments.has("--quiet")) {
            return VerbReply.of(
                    new DtoList<>(live.stream().map(SandboxInfo::name).toList(), Views::lines));
        }
        List<SandboxDTO> sandboxes = live.stream().map(Dtos::of).toList();
        return VerbReply.of(
                arguments.has("--json") ? Json.write(sandboxes) : new DtoList<>(sandboxes, Views::sandboxes));
    }
}
