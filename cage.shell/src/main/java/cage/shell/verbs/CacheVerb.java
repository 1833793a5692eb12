package cage.shell.verbs;

import static cage.shell.verbs.Arguments.flag;
import static cage.shell.verbs.Arguments.option;

import cage.api.Image;
import cage.api.ImageStore;
import cage.api.RootCache;
import cage.shell.Messages;
import cage.shell.Services;
import cage.shell.VerbCaller;
import cage.shell.VerbReply;
import cage.shell.dto.RootDTO;
import cage.shell.view.DtoList;
import cage.shell.view.Dtos;
import cage.shell.view.Json;
import cage.shell.view.Views;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import picocli.CommandLine.Model.CommandSpec;

/** {@code cache}: lists or removes images, and the roots that were unpacked from archives. */
final class CacheVerb extends Verb {
    CacheVerb() {
        super(
                "cache",
                "[--json | --quiet] [--clear | --remove REF | --unused-for TIME]",
                "Lists or removes images, and the roots that were unpacked from archives.");
    }

    @Override
    protected void define(CommandSpec model) {
        model.addOption(Arguments.jsonOption())
                .addOption(flag("--quiet", "Prints only the references of the images."))
                .addOption(flag("--clear", "Removes all that no sandbox uses, and lists what went."))
                .addOption(option(
                        "--remove", Arguments.IMAGE, "Removes the image with this reference or digest. Repeatable."))
                .addOption(option("--unused-for", "TIME", "Removes the images that were last used that long ago."));
    }

    @Override
    protected VerbReply execute(Arguments arguments, VerbCaller caller) throws IOException {
        arguments.atMostOne(List.of("--clear", "--remove", "--unused-for"));
        arguments.atMostOne(List.of("--json", "--quiet"));
        List<RootDTO> rows = new ArrayList<>();
        int status = 0;
        if (arguments.isGiven("--remove")) {
            status = removeNamed(arguments.values("--remove"), rows, caller) ? 0 : VerbReply.NO;
        } else if (arguments.isGiven("--unused-for")) {
            Instant limit = Instant.now().minus(arguments.time("--unused-for").orElseThrow());
            prune(caller.services().images(), image -> image.lastUsed().isBefore(limit), rows, caller);
        } else {
            listOrClear(arguments.has("--clear"), rows, caller);
        }
        if (arguments.has("--quiet")) {
            List<String> names =
                    rows.stream().flatMap(row -> row.references.stream()).toList();
            return new VerbReply(status, new DtoList<>(names, Views::lines));
        }
        return new VerbReply(status, arguments.has("--json") ? Json.write(rows) : new DtoList<>(rows, Views::roots));
    }

    /** Covers the modules that are installed, of which there must be one. */
    private static void listOrClear(boolean clear, List<RootDTO> rows, VerbCaller caller) throws IOException {
        Services services = caller.services();
        Optional<ImageStore> images = installed(services::images);
        Optional<RootCache> roots = images.isEmpty() ? Optional.of(services.roots()) : installed(services::roots);
        if (roots.isPresent()) {
            (clear ? clear(roots.get(), caller) : roots.get().list()).forEach(root -> rows.add(Dtos.of(root)));
        }
        if (images.isPresent() && clear) {
            prune(images.get(), image -> true, rows, caller);
        } else if (images.isPresent()) {
            images.get().list().forEach(image -> rows.add(Dtos.of(image)));
        }
    }

    private static List<RootCache.Entry> clear(RootCache cache, VerbCaller caller) throws IOException {
        List<RootCache.Entry> removed = cache.clear();
        for (RootCache.Entry spared : cache.list()) {
            Messages.say(caller, "spared the root of " + spared.source() + ", which a sandbox uses");
        }
        return removed;
    }

    /** Returns whether each name led to an image, which is now gone. */
    private static boolean removeNamed(List<String> names, List<RootDTO> rows, VerbCaller caller) throws IOException {
        ImageStore store = caller.services().images();
        List<Image> images = store.list();
        Predicate<Image> which = image -> false;
        boolean allFound = true;
        for (String name : names) {
            Predicate<Image> named = ImageName.parse(name, caller.directory());
            which = which.or(named);
            if (images.stream().noneMatch(named)) {
                Messages.say(caller, "the cache has no image " + name + "; see " + caller.prefix() + "cache");
                allFound = false;
            }
        }
        return prune(store, which, rows, caller) && allFound;
    }

    /** Adds the images that went to the rows, and returns whether none was spared. */
    private static boolean prune(ImageStore store, Predicate<Image> which, List<RootDTO> rows, VerbCaller caller)
            throws IOException {
        // One that is pulled meanwhile was not spared.
        Set<String> chosen =
                store.list().stream().filter(which).map(Image::digest).collect(Collectors.toSet());
        store.prune(which).forEach(image -> rows.add(Dtos.of(image)));
        List<RootDTO> spared = store.list().stream()
                .filter(image -> chosen.contains(image.digest()))
                .map(Dtos::of)
                .toList();
        for (RootDTO image : spared) {
            String name = image.source.isEmpty() ? image.digest : image.source;
            Messages.say(caller, "spared the image " + name + ", which a sandbox uses");
        }
        return spared.isEmpty();
    }

    private static <T> Optional<T> installed(Supplier<T> service) {
        try {
            return Optional.of(service.get());
        } catch (IllegalStateException absent) {
            return Optional.empty();
        }
    }
}
