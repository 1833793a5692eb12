package cage.shell.verbs;

import cage.api.RootCache;
import cage.shell.Messages;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.dto.RootDTO;
import cage.shell.view.DtoList;
import cage.shell.view.Dtos;
import cage.shell.view.Json;
import cage.shell.view.Views;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;

/** {@code cache}: lists or clears the roots that were unpacked from archives. */
final class CacheVerb extends Verb {
    CacheVerb() {
        super("cache", "[--json] [--clear]", "Lists the roots that were unpacked from archives.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addOption(Arguments.jsonOption())
                .addOption(Arguments.flag("--clear", "Removes those that no sandbox uses, and lists what went."));
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException {
        RootCache cache = caller.services().roots();
        List<RootDTO> roots = (arguments.has("--clear") ? clear(cache, caller) : cache.list())
                .stream().map(Dtos::of).toList();
        return VerbReply.of(arguments.has("--json") ? Json.write(roots) : new DtoList<>(roots, Views::roots));
    }

    private static List<RootCache.Entry> clear(RootCache cache, VerbCaller caller) throws IOException {
        List<RootCache.Entry> removed = cache.clear();
        for (RootCache.Entry spared : cache.list()) {
            Messages.say(caller, "spared the root of " + spared.source() + ", which a sandbox uses");
        }
        return removed;
    }
}
