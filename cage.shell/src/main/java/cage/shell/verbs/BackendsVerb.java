package cage.shell.verbs;

import cage.shell.Services;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.dto.BackendDTO;
import cage.shell.view.DtoList;
import cage.shell.view.Dtos;
import cage.shell.view.Json;
import cage.shell.view.Views;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Model.CommandSpec;

/** {@code backends}: lists the backends, and selects one. */
final class BackendsVerb extends Verb {
    BackendsVerb() {
        super("backends", "[--json] [--use NAME]", "Lists the backends, which is selected, and why any is unusable.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addOption(Arguments.jsonOption())
                .addOption(Arguments.option("--use", "helper|jnr", "In Gogo, selects the backend for new launches."));
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException, InterruptedException {
        Services services = caller.services();
        Optional<String> wanted = arguments.value("--use");
        if (wanted.isPresent()) {
            services.select(wanted.get());
        }
        List<BackendDTO> backends = services.backends().stream()
                .map(backend -> Dtos.of(backend, backend.diagnose(), services.selected()))
                .toList();
        return VerbReply.of(arguments.has("--json") ? Json.write(backends) : new DtoList<>(backends, Views::backends));
    }
}
