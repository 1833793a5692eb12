package cage.shell;

import cage.shell.dto.BackendDTO;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;

/** {@code doctor}: shows each backend's diagnosis. The status says whether {@code run} would work. */
final class Doctor extends Verb {
    Doctor() {
        super("doctor", "[--json]", "Tries what this host allows, and says how to fix what it does not.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addOption(Arguments.jsonOption());
    }

    @Override
    protected Reply execute(Arguments arguments, Caller caller) {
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
