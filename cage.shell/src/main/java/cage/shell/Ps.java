package cage.shell;

import cage.api.SandboxInfo;
import cage.shell.dto.SandboxDTO;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;

/** {@code ps}: lists the live sandboxes. */
final class Ps extends Verb {
    Ps() {
        super("ps", "[--json | --quiet]", "Lists this user's sandboxes.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addOption(Arguments.jsonOption())
                .addOption(Arguments.flag("--quiet", "Prints only the names."))
                .addOption(Arguments.backendOption());
    }

    @Override
    protected Reply execute(Arguments arguments, Caller caller) throws IOException {
        arguments.exclude("--json", "--quiet", "choose one form");
        List<SandboxInfo> live =
                arguments.launcher(caller.services()).directory().list();
        if (arguments.has("--quiet")) {
            return Reply.of(new Listing<>(live.stream().map(SandboxInfo::name).toList(), Views::lines));
        }
        List<SandboxDTO> sandboxes = live.stream().map(Dtos::of).toList();
        return Reply.of(arguments.has("--json") ? Json.write(sandboxes) : new Listing<>(sandboxes, Views::sandboxes));
    }
}
