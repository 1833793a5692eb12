package cage.shell.verbs;

import cage.api.ImageReference;
import cage.api.PullPolicy;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.shell.Messages;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.dto.RootDTO;
import cage.shell.view.DtoList;
import cage.shell.view.Dtos;
import cage.shell.view.Json;
import cage.shell.view.Views;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import picocli.CommandLine.Model.CommandSpec;

/** {@code pull}: brings images into the cache, or up to date. One that fails does not stop the rest. */
final class PullVerb extends Verb {
    PullVerb() {
        super("pull", "[--json] REF...", "Fetches images into the cache, or brings them up to date.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addPositional(Arguments.listParameter(
                        Arguments.IMAGE,
                        "The images: NAME[:TAG], NAME@DIGEST, oci:DIR[:TAG], oci-archive:FILE or docker-archive:FILE."))
                .addOption(Arguments.jsonOption());
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException, InterruptedException {
        Set<ImageReference> references = new LinkedHashSet<>();
        for (String word : arguments.rest()) {
            references.add(ImageReference.parse(word, caller.directory()));
        }
        SandboxLauncher launcher = caller.services().launcher();
        // Without a ceiling even a host that can run no image may fill a cache, as while a container is built.
        boolean bounded = !launcher.ceilings().isEmpty();
        List<RootDTO> pulled = new ArrayList<>();
        for (ImageReference reference : references) {
            try {
                SandboxPolicy asked = SandboxPolicy.builder()
                        .image(reference)
                        .pull(PullPolicy.ALWAYS)
                        .build();
                PullPolicy when = (bounded ? launcher.check(asked) : asked).pull();
                RootDTO image = Dtos.of(Pulls.attend(reference, when, caller));
                image.source = reference.toString();
                pulled.add(image);
            } catch (IOException e) {
                Messages.say(caller, Messages.describe(e));
            }
        }
        int status = pulled.size() == references.size() ? 0 : VerbReply.FAILURE;
        if (pulled.isEmpty()) {
            return new VerbReply(status, null);
        }
        return new VerbReply(
                status, arguments.has("--json") ? Json.write(pulled) : new DtoList<>(pulled, Views::pulled));
    }
}
