package cage.core.doctor.impl;

import cage.api.Suggestion;
import cage.api.Text;
import cage.core.doctor.impl.Calls.Use;
import cage.core.doctor.impl.Need.Access;
import cage.core.doctor.impl.View.Origin;
import cage.core.doctor.impl.View.Place;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds what a lookup that failed inside would have found outside. */
final class Lookups {
    private static final String DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

    /** What the C library, shells and run-times look for, and do without. */
    private static final Pattern PROBES = Pattern.compile("""
            (?xs) /(sys|run|var/run|var/cache|var/lib/(dbus|sss)|var/db)(/.*)? | /dev/log | /(var/)?tmp/(\\.|hsperfdata_).*
            | /\\.dockerenv | /home/sandbox/(\\.cache|\\.local/state)(/.*)?
            | /etc/( ld\\.so\\..* | (host|gai|resolv|locale|login|sysctl)\\.(conf|defs|alias) | localtime | timezone | hostname
            | machine-id | inputrc | terminfo.* | profile.* | bash.* | selinux.* | default/locale | .*[-_](release|version)
            | python.*/sitecustomize\\.py | ssl/openssl\\.cnf | gnutls.* | gcrypt.* | gss.* | netsvc\\.conf | fstab | shells
            | git(config|attributes) | pip\\.conf | npmrc | gemrc )""");

    private static final Pattern INTERPRETER = Pattern.compile("#![ \\t]*(/[!-~]+)");
    private static final int FIRST_LINE = 256;

    private final View view;
    private final Risks risks;
    private final boolean succeeded;
    private final List<Path> path;

    /** By variable, the caller's folders that the command would have to search too. */
    private final Map<String, Set<String>> searched = new HashMap<>();

    Lookups(View view, Risks risks, boolean succeeded) {
        this.view = view;
        this.risks = risks;
        this.succeeded = succeeded;
        path = BytePaths.searchPath(view.variable("PATH").orElse(DEFAULT_PATH));
    }

    /** Returns what is needed for a path that does not exist inside. */
    List<Need> of(Path inside, Use use) {
        Optional<Place> found = view.meanings(inside).stream()
                .filter(place -> place.origin() != Origin.BIND && Files.exists(place.host()))
                .findFirst();
        if (found.isEmpty()) {
            return onCallersPaths(inside);
        }
        Place place = found.get();
        if (Files.isDirectory(place.host())) {
            place = view.deepen(place);
        }
        boolean probed = PROBES.matcher(Text.path(inside)).matches()
                || risks.isBroad(place.host())
                || (place.origin() == Origin.HOME && (succeeded || Files.isDirectory(place.host())));
        boolean runs = use == Use.EXECUTE || isProgram(place.host());
        Need need = new Need(
                inside, place, runs ? Access.RUN : Access.READ, probed && !view.isNamed(inside), chdirFor(place));
        return runs ? withInterpreter(need) : List.of(need);
    }

    /** Returns what is needed for a command's name that is not on its PATH. */
    List<Need> ofProgram(String name) {
        for (Path folder : path) {
            Path inside = BytePaths.of(folder, name);
            if (view.meanings(inside).stream().anyMatch(place -> isProgram(place.host()))) {
                return ofUnresolved(inside, Use.EXECUTE);
            }
        }
        return view.outside().searchPath("PATH").stream()
                .map(folder -> BytePaths.of(folder, name))
                .filter(Lookups::isProgram)
                .findFirst()
                .map(program -> withInterpreter(searchedIn("PATH", program)))
                .orElse(List.of());
    }

    /** The same for a path whose links the init has not followed. Those that it shows of the host are the host's. */
    List<Need> ofUnresolved(Path inside, Use use) {
        Path path = inside;
        for (int links = 0, depth = 1; depth <= BytePaths.depth(path) && links < 40; depth++) {
            Path head = BytePaths.head(path, depth);
            boolean shown = view.shows(head) || head.startsWith("/etc/alternatives");
            try {
                Optional<Place> link = view.meanings(head).stream().findFirst();
                if (shown && link.isPresent() && Files.isSymbolicLink(link.get().host())) {
                    Path content = Files.readSymbolicLink(link.get().host());
                    path = BytePaths.rebase(path, head, BytePaths.parent(head).resolve(content))
                            .normalize();
                    links++;
                    depth = 0;
                }
            } catch (IOException e) {
                return List.of(); // It has just been removed.
            }
        }
        return view.shows(path) ? List.of() : of(path, use);
    }

    /** Returns the option that starts the command where the caller is, if the place takes that. */
    List<Suggestion> chdirFor(Place place) {
        Path directory = view.inside(view.outside().directory());
        return place.origin() == Origin.DIRECTORY && BytePaths.isText(directory)
                ? List.of(Suggestion.of("chdir", Text.path(directory)))
                : List.of();
    }

    /** A variable's later value replaces the earlier, so once all needs are known each gets all the folders. */
    Need withWholeSearchPath(Need need) {
        List<Suggestion> also = need.also().stream()
                .map(one -> one.option().name().equals("env")
                        ? searchPath(one.value().split("=", 2)[0])
                        : one)
                .toList();
        return new Need(need.asked(), need.place(), need.access(), need.minor(), also);
    }

    /** A search for a program or a library that has come to the last folder has failed. */
    private List<Need> onCallersPaths(Path inside) {
        Path folder = BytePaths.parent(inside);
        if (!BytePaths.isText(inside)) {
            return List.of();
        }
        String name = Text.fileName(inside);
        if (!path.isEmpty() && folder.equals(lastOfPath())) {
            return ofProgram(name);
        }
        if (!name.contains(".so") || !BytePaths.list("/usr/lib /usr/lib64").contains(folder)) {
            return List.of();
        }
        return view.outside().searchPath("LD_LIBRARY_PATH").stream()
                .map(libraries -> BytePaths.of(libraries, name))
                .filter(Files::exists)
                .limit(1)
                .map(library -> searchedIn("LD_LIBRARY_PATH", library))
                .toList();
    }

    private Path lastOfPath() {
        Path last = path.get(path.size() - 1);
        return BytePaths.isWithin(last, View.PROGRAMS) ? BytePaths.real(last) : last;
    }

    private Need searchedIn(String variable, Path file) {
        Place place = new Place(file, file, Origin.SAME_PATH);
        searched.computeIfAbsent(variable, key -> new LinkedHashSet<>()).add(Text.path(BytePaths.parent(file)));
        return new Need(file, place, Access.RUN, false, List.of(searchPath(variable)));
    }

    private Suggestion searchPath(String variable) {
        List<String> folders = new ArrayList<>(searched.getOrDefault(variable, Set.of()));
        view.variable(variable)
                .or(() -> Optional.of(DEFAULT_PATH).filter(path -> variable.equals("PATH")))
                .ifPresent(own -> folders.add(0, own));
        return Suggestion.of("env", variable + "=" + String.join(":", folders));
    }

    /** Saves the user a round: a hidden script would next miss its interpreter. */
    private List<Need> withInterpreter(Need program) {
        List<Need> needs = new ArrayList<>(List.of(program));
        if (!isProgram(program.place().host())) {
            return needs;
        }
        try (InputStream in = Files.newInputStream(program.place().host())) {
            Matcher line = INTERPRETER.matcher(new String(in.readNBytes(FIRST_LINE), StandardCharsets.ISO_8859_1));
            if (line.lookingAt()) {
                Path interpreter = BytePaths.of(BytePaths.ROOT, line.group(1));
                if (!view.shows(interpreter) && isProgram(interpreter)) {
                    needs.add(new Need(
                            interpreter,
                            new Place(interpreter, interpreter, Origin.SAME_PATH),
                            Access.RUN,
                            program.minor(),
                            List.of()));
                }
            }
        } catch (IOException e) {
            // A program that cannot be read is no script.
        }
        return needs;
    }

    private static boolean isProgram(Path host) {
        return Files.isRegularFile(host) && Files.isExecutable(host);
    }
}
