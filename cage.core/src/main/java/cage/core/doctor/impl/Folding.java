package cage.core.doctor.impl;

import cage.api.Finding;
import cage.api.Mount;
import cage.api.Suggestion;
import cage.api.Text;
import cage.core.doctor.impl.Need.Access;
import cage.core.doctor.impl.Risks.Risk;
import cage.core.doctor.impl.View.Origin;
import cage.core.doctor.impl.View.Place;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Turns many needs into a few binds: for each the widest folder that is one thing and hands over nothing grave. */
final class Folding {
    /** Each folder in one of these is a package's. */
    private static final List<Path> PACKAGES =
            BytePaths.list("/opt /etc /var/lib /var/cache /snap /nix /sys/devices/system");

    private static final Pattern INSTALLED = Pattern.compile("s?bin|lib(32|64|exec)?|share");
    private static final Pattern CODE =
            Pattern.compile("(?s).*\\.(py|[cm]?js|rb|pl|php|lua|R|sh|jar|class|so(\\.[0-9.]+)?)");

    /** So many binds in one folder become a bind of that folder. */
    private static final int SIBLINGS = 3;

    private record Bind(Place place, boolean writable, boolean minor) {
        boolean covers(Bind other) {
            return other.place.inside().startsWith(place.inside())
                    && BytePaths.rebase(other.place.inside(), place.inside(), place.host())
                            .equals(other.place.host())
                    && (writable || !other.writable)
                    && (!minor || other.minor);
        }

        Bind parent() {
            return new Bind(place.parent(), writable, minor);
        }
    }

    private final View view;
    private final Risks risks;
    private final Map<Bind, List<Need>> binds = new LinkedHashMap<>();
    private final Map<Bind, Boolean> grave = new HashMap<>();

    Folding(View view, Risks risks) {
        this.view = view;
        this.risks = risks;
    }

    List<Finding> fold(List<Need> needs) {
        Deque<Need> waiting = new ArrayDeque<>(needs);
        Set<Place> followed = new HashSet<>();
        while (!waiting.isEmpty()) {
            Need need = waiting.remove();
            Bind bind = choose(need);
            add(bind, List.of(need));
            linkOut(need.place(), bind.place()).filter(followed::add).ifPresent(beyond -> waiting.add(need.at(beyond)));
        }
        joinSiblings();
        joinNested();
        return binds.entrySet().stream()
                .map(entry -> describe(entry.getKey(), entry.getValue()))
                .toList();
    }

    private Bind choose(Need need) {
        Bind least = new Bind(need.place(), need.access() == Access.WRITE, need.minor());
        while (!BytePaths.isText(least.place().inside())
                || !BytePaths.isText(BytePaths.real(least.place().host()))) {
            least = least.parent();
        }
        if (least.writable() || isGrave(least)) {
            return least;
        }
        Bind chosen = least;
        Bind above = least;
        for (int depth = widestDepth(need); BytePaths.depth(above.place().host()) > depth; ) {
            above = above.parent();
            if (!canJoinAt(above)) {
                break;
            }
            chosen = above;
        }
        return chosen;
    }

    /** Returns the depth of the folder that holds all of the package or the project that a path belongs to. */
    private int widestDepth(Need need) {
        Path host = need.place().host();
        if (need.place().origin() == Origin.DIRECTORY && risks.isOfJob(host)) {
            return BytePaths.depth(view.outside().directory());
        }
        for (Path packages : PACKAGES) {
            if (host.startsWith(packages)) {
                return BytePaths.depth(packages) + 1;
            }
        }
        for (int i = BytePaths.depth(host) - 2; i > 0; i--) {
            if (INSTALLED.matcher(host.getName(i).toString()).matches()) {
                return i;
            }
        }
        boolean code =
                need.access() == Access.RUN || CODE.matcher(Text.fileName(host)).matches();
        return BytePaths.depth(host) - (code ? 1 : 0);
    }

    /** A link in a bound folder is followed inside, where its target has to be too. */
    private Optional<Place> linkOut(Place needed, Place bound) {
        for (int depth = BytePaths.depth(bound.host()) + 1; depth <= BytePaths.depth(needed.host()); depth++) {
            Path link = BytePaths.head(needed.host(), depth);
            try {
                Path content = Files.readSymbolicLink(link);
                Path inside = BytePaths.parent(BytePaths.rebase(link, bound.host(), bound.inside()))
                        .resolve(content);
                Path host = BytePaths.real(BytePaths.parent(link)).resolve(content);
                Place beyond = new Place(
                        BytePaths.rebase(needed.host(), link, inside).normalize(),
                        BytePaths.rebase(needed.host(), link, host).normalize(),
                        Origin.SAME_PATH);
                return Optional.of(beyond).filter(place -> !view.shows(place.inside()) && Files.exists(place.host()));
            } catch (IOException e) {
                // It is no link.
            }
        }
        return Optional.empty();
    }

    private void joinSiblings() {
        boolean joined = true;
        while (joined) {
            joined = false;
            Map<Bind, List<Bind>> families = binds.keySet().stream()
                    .filter(bind -> !isGrave(bind))
                    .collect(Collectors.groupingBy(Bind::parent, LinkedHashMap::new, Collectors.toList()));
            for (Map.Entry<Bind, List<Bind>> family : families.entrySet()) {
                if (family.getValue().size() >= SIBLINGS && canJoinAt(family.getKey())) {
                    family.getValue().forEach(bind -> add(family.getKey(), binds.remove(bind)));
                    joined = true;
                }
            }
        }
    }

    /** What is grave stays a finding of its own, so that its warning is not lost. */
    private void joinNested() {
        List<Bind> outermostFirst = binds.keySet().stream()
                .filter(bind -> !isGrave(bind))
                .sorted(Comparator.<Bind>comparingInt(
                                bind -> BytePaths.depth(bind.place().inside()))
                        .thenComparing(Bind::minor)
                        .thenComparing(bind -> !bind.writable()))
                .toList();
        List<Bind> kept = new ArrayList<>();
        for (Bind bind : outermostFirst) {
            kept.stream()
                    .filter(outer -> outer.covers(bind))
                    .findFirst()
                    .ifPresentOrElse(outer -> add(outer, binds.remove(bind)), () -> kept.add(bind));
        }
    }

    private boolean canJoinAt(Bind folder) {
        Place place = folder.place();
        boolean leavesItsBind =
                place.origin() == Origin.BIND && view.bindOver(place.inside()).isEmpty();
        return !leavesItsBind && !view.home().startsWith(place.inside()) && !isGrave(folder);
    }

    private boolean isGrave(Bind bind) {
        return grave.computeIfAbsent(
                bind,
                key -> risks.of(key.place().host(), key.writable())
                        .filter(Risk::grave)
                        .isPresent());
    }

    private void add(Bind bind, List<Need> needs) {
        binds.computeIfAbsent(bind, key -> new ArrayList<>()).addAll(needs);
    }

    private Finding describe(Bind bind, List<Need> needs) {
        Need first = needs.stream()
                .filter(need -> (need.access() == Access.WRITE) == bind.writable() && need.minor() == bind.minor())
                .findFirst()
                .orElse(needs.get(0));
        long others = needs.stream().map(Need::asked).distinct().count() - 1;
        String detail = cause(first)
                + (others == 0
                        ? ""
                        : ", as with " + others + " more in "
                                + BytePaths.quoted(bind.place().host()));
        Place place = bind.place();
        List<Suggestion> remedy = new ArrayList<>();
        // Nothing can be mounted at the root, and only a writable bind lets a socket through.
        boolean shown = !bind.writable() && !first.also().isEmpty() && view.shows(place.inside());
        if (BytePaths.depth(place.inside()) > 0 && !shown) {
            remedy.add(view.bind(
                    bind.writable() || BytePaths.isSpecial(place.host()) ? Mount.Kind.WRITABLE : Mount.Kind.READ_ONLY,
                    place));
        }
        needs.stream().flatMap(need -> need.also().stream()).distinct().forEach(remedy::add);
        Finding.Builder finding = Finding.builder(
                        bind.writable() ? Finding.Kind.REFUSED_WRITE : Finding.Kind.HIDDEN_PATH,
                        Text.path(first.asked()),
                        detail)
                .remedy(remedy)
                .minor(bind.minor());
        risks.of(place.host(), bind.writable())
                .filter(risk -> !shown)
                .ifPresent(risk -> finding.warning(risk.text(), risk.grave()));
        return finding.build();
    }

    private String cause(Need need) {
        Place place = need.place();
        if (need.access() == Access.WRITE && view.shows(place.inside())) {
            return "it is read-only inside";
        }
        if (place.origin() == Origin.SAME_PATH && !need.also().isEmpty()) {
            return "the command looked for it by name, and only your own search path has its folder";
        }
        if (BytePaths.isSpecial(place.host())) {
            return "it is a socket or FIFO of the host, which only a writable bind lets through";
        }
        return switch (place.origin()) {
            case DIRECTORY ->
                "it is in your working directory, and the command starts in " + BytePaths.quoted(view.start());
            case HOME -> "it is in your home, and the command has an empty one";
            default ->
                need.access() == Access.WRITE
                        ? "the sandbox has no writable " + BytePaths.quoted(place.inside())
                        : need.asked().equals(place.host())
                                ? "the host has it"
                                : "the host has " + BytePaths.quoted(place.host());
        };
    }
}
