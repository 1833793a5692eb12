package cage.shell;

import cage.api.RootCache;
import cage.shell.dto.RootDTO;
import java.io.IOException;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;

/** {@code cache}: lists or clears the roots that were unpacked from archives. */
final class Cache extends Verb {
    Cache() {
        super("cache", "[--json] [--clear]", "Lists the roots that were unpacked from archives.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addOption(Arguments.jsonOption())
                .addOption(Arguments.flag("--clear", "Removes those that no sandbox uses, and lists what went."));
    }

    @Override
    protected Reply execute(Arguments arguments, Caller caller) throws IOException {
        RootCache cache = caller.services().roots();
        List<RootDTO> roots = (arguments.has("--clear") ? clear(cache, caller) : cache.list())
                .stream().map(Dtos::of).toList();
        return Reply.of(arguments.has("--json") ? Json.write(roots) : new Listing<>(roots, Views::roots));
    }

    private static List<RootCache.Entry> clear(RootCache cache, Caller caller) throws IOException {
        List<RootCache.Entry> removed = cache.clear();
        for (RootCache.Entry spared : cache.list()) {
            Messages.say(caller, "spared the root of " + spared.source() + ", which a sandbox uses");
        }
        return removed;
    }
}
