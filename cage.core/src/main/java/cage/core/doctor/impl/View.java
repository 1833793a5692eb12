package cage.core.doctor.impl;

import cage.api.Command;
import cage.api.Mount;
import cage.api.SandboxPolicy;
import cage.api.Suggestion;
import cage.core.plan.impl.SandboxPlan;
import cage.core.wire.impl.Protocol;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How the paths in a sandbox relate to the host's. */
final class View {
    /** What the default root has of the host, and a given root in place of it. */
    static final List<Path> PROGRAMS = BytePaths.list("/usr /bin /sbin /lib /lib32 /lib64 /libx32");

    private static final List<Path> GIVEN_ROOTS_OWN = BytePaths.list("/etc /var/lib /var/cache");
    private static final Pattern WORD = Pattern.compile("[^\\s\\x00'\"=:;,|&<>()]{1,4096}");
    private static final int MOST_WORDS = 1000;

    /** Why a path inside stands for one on the host. */
    enum Origin {
        BIND,
        SAME_PATH,
        /** The command would have started in the caller's working directory. */
        DIRECTORY,
        HOME
    }

    /** A path inside, and what the command would have meant by it outside. */
    record Place(Path inside, Path host, Origin origin) {
        Place parent() {
            return new Place(BytePaths.parent(inside), BytePaths.parent(host), origin);
        }
    }

    private final SandboxPolicy policy;
    private final Command command;
    private final Outside outside;
    private final @Nullable LandlockTerms terms;
    private final Path start;
    private final List<Path> hidden;
    private final Path home;
    private final Map<Path, Mount> mounts = new LinkedHashMap<>();
    private final Map<Mount, Path> sources = new HashMap<>();
    private final Set<Path> named = new LinkedHashSet<>();

    /**
     * Creates one.
     *
     * @param terms null under namespaces
     */
    View(SandboxPlan plan, Command command, Outside outside, @Nullable LandlockTerms terms) {
        this.terms = terms;
        policy = plan.policy();
        hidden = plan.mounts().stream()
                .filter(entry -> entry.kind() == Protocol.MOUNT_HIDDEN)
                .map(entry -> BytePaths.of(BytePaths.ROOT, entry.target()))
                .toList();
        this.command = command;
        home = BytePaths.of(BytePaths.ROOT, plan.root().home());
        this.outside = outside;
        Path first = BytePaths.of(BytePaths.ROOT, command.directory().orElse(plan.directory()));
        start = terms == null ? first : terms.name(first);
        for (Mount mount : policy.mounts()) {
            mounts.put(BytePaths.of(BytePaths.ROOT, mount.target()), mount);
            mount.source().ifPresent(source -> sources.put(mount, BytePaths.real(source.toPath())));
        }
        for (String argument : command.arguments()) {
            WORD.matcher(argument).results().limit(MOST_WORDS).forEach(word -> name(word.group()));
            name(argument);
        }
    }

    SandboxPolicy policy() {
        return policy;
    }

    Command command() {
        return command;
    }

    Outside outside() {
        return outside;
    }

    Path start() {
        return start;
    }

    Path home() {
        return home;
    }

    /** Returns whether {@code writable-root} is all that a write to this path lacks. */
    boolean isInReadOnlyImage(Path inside) {
        return policy.image().isPresent()
                && !policy.writableRoot()
                && !inside.startsWith("/dev")
                && mounts.keySet().stream().noneMatch(inside::startsWith);
    }

    boolean hasNamespaces() {
        return terms == null;
    }

    /** Returns what the init reported, as it would be under namespaces. */
    Attempt inOwnTerms(Attempt reported) {
        return terms == null ? reported : terms.translate(reported, this);
    }

    /** Returns the value that the command has for a variable, as far as the policy and the command say. */
    Optional<String> variable(String name) {
        boolean kept = command.keepEnv().contains(name) || policy.keepEnv().contains(name);
        return Optional.ofNullable(command.env().get(name))
                .or(() -> Optional.ofNullable(
                        kept ? outside.variables().get(name) : policy.env().get(name)));
    }

    /** Returns the policy's mount at exactly this path. */
    Optional<Mount> mountAt(Path inside) {
        return Optional.ofNullable(mounts.get(inside));
    }

    /** Returns the mount through which the policy shows the host at this path. */
    Optional<Mount> bindOver(Path inside) {
        return mounts.keySet().stream()
                .filter(inside::startsWith)
                .max(Comparator.comparing(BytePaths::depth))
                .map(mounts::get)
                .filter(mount -> mount.source().isPresent());
    }

    boolean isHidden(Path inside) {
        return BytePaths.isWithin(inside, hidden);
    }

    /** Returns false where the policy binds the host as writable or copy-on-write. */
    boolean isReadOnly(Path inside) {
        return bindOver(inside)
                .filter(mount -> !mount.kind().equals(Mount.Kind.READ_ONLY))
                .isEmpty();
    }

    /** Returns the single files that the policy binds in a folder. */
    List<Place> filesBoundIn(Path folder) {
        return mounts.keySet().stream()
                .filter(target -> BytePaths.parent(target).equals(folder))
                .flatMap(target -> bound(target).stream())
                .filter(place -> Files.isRegularFile(place.host()))
                .toList();
    }

    /** Returns where the policy shows a path of the host, or else the same path. */
    Path inside(Path host) {
        return mounts.entrySet().stream()
                .flatMap(mount -> source(mount.getValue())
                        .filter(host::startsWith)
                        .map(source -> BytePaths.rebase(host, source, mount.getKey()))
                        .stream())
                .findFirst()
                .orElse(host);
    }

    /** Returns whether a path of the host is known to be there inside too. */
    boolean shows(Path host) {
        return bindOver(host).isPresent() || BytePaths.isWithin(host, PROGRAMS);
    }

    /** Returns whether the command line has this path, or one beneath it. */
    boolean isNamed(Path inside) {
        return BytePaths.depth(inside) > 0 && named.stream().anyMatch(path -> path.startsWith(inside));
    }

    /** A program that goes down a path name by name gives up at the first. The command line may have the rest. */
    Place deepen(Place folder) {
        Place deepest = folder;
        for (Path path : named) {
            if (path.startsWith(folder.inside()) && !named.contains(folder.inside())) {
                Place place = new Place(path, BytePaths.rebase(path, folder.inside(), folder.host()), folder.origin());
                while (BytePaths.depth(place.inside()) > BytePaths.depth(deepest.inside())
                        && !Files.exists(place.host())) {
                    place = place.parent();
                }
                deepest = BytePaths.depth(place.inside()) > BytePaths.depth(deepest.inside()) ? place : deepest;
            }
        }
        return deepest;
    }

    /** Returns what a path inside may stand for, the likeliest first. */
    List<Place> meanings(Path inside) {
        Optional<Place> bound = bound(inside);
        if (bound.isPresent()) {
            return List.of(bound.get());
        }
        List<Place> places = new ArrayList<>();
        if (inside.startsWith(home)) {
            places.add(new Place(inside, BytePaths.rebase(inside, home, outside.home()), Origin.HOME));
        } else if ((policy.rootfs().isEmpty() && policy.image().isEmpty())
                || !(BytePaths.isWithin(inside, PROGRAMS) || BytePaths.isWithin(inside, GIVEN_ROOTS_OWN))) {
            places.add(new Place(inside, inside, Origin.SAME_PATH));
        }
        boolean chosen = policy.directory().isPresent() || command.directory().isPresent();
        String relative = start.relativize(inside).toString();
        if (!chosen && (inside.startsWith(home) || command.arguments().contains(relative))) {
            Path host = outside.directory().resolve(start.relativize(inside)).normalize();
            boolean likeSettings = relative.startsWith(".") && inside.startsWith(home);
            places.add(likeSettings ? places.size() : 0, new Place(inside(host), host, Origin.DIRECTORY));
        }
        return places;
    }

    /** Returns the option that binds a place, with the host's path free of links so that a reader sees what it is. */
    Suggestion bind(Mount.Kind kind, Place place) {
        Path source = BytePaths.real(place.host());
        String target = source.equals(place.inside()) ? "" : ":" + BytePaths.escaped(place.inside());
        return replacing(place.inside(), Suggestion.of(kind.name(), BytePaths.escaped(source) + target));
    }

    Suggestion replacing(Path target, Suggestion mount) {
        return mountAt(target).map(mount::inPlaceOf).orElse(mount);
    }

    private Optional<Place> bound(Path inside) {
        return bindOver(inside)
                .flatMap(mount -> source(mount)
                        .map(source -> BytePaths.rebase(inside, BytePaths.of(BytePaths.ROOT, mount.target()), source)))
                .map(host -> new Place(inside, host, Origin.BIND));
    }

    private Optional<Path> source(Mount mount) {
        return Optional.ofNullable(sources.get(mount));
    }

    private void name(String word) {
        if (named.size() < MOST_WORDS && word.length() <= 4096) {
            named.add(BytePaths.of(start, word));
        }
    }
}
