package cage.shell;

import cage.shell.dto.BackendDTO;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Model.CommandSpec;

/** {@code backends}: lists the backends, and selects one. */
final class Backends extends Verb {
    Backends() {
        super("backends", "[--json] [--use NAME]", "Lists the backends, which is selected, and why any is unusable.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addOption(Arguments.jsonOption())
                .addOption(Arguments.option("--use", "helper|jnr", "In Gogo, selects the backend for new launches."));
    }

    @Override
    protected Reply execute(Arguments arguments, Caller caller) throws IOException, InterruptedException {
        Services services = caller.services();
        Optional<String> wanted = arguments.value("--use");
        if (wanted.isPresent()) {
            services.select(wanted.get());
        }
        List<BackendDTO> backends = services.backends().stream()
                .map(backend -> Dtos.of(backend, services.selected()))
                .toList();
        return Reply.of(arguments.has("--json") ? Json.write(backends) : new Listing<>(backends, Views::backends));
    }
}
