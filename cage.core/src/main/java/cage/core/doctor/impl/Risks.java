package cage.core.doctor.impl;

import cage.api.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What binding a path of the host would hand to a command that may have asked for just that. */
final class Risks {
    /**
     * What is to be said of a bind.
     *
     * @param text a predicate, whose subject is the option
     * @param grave whether it is too much to suggest
     */
    record Risk(String text, boolean grave) {}

    /** Folders that hold the things of many programs or people. */
    private static final List<Path> BROAD = BytePaths.list("""
            / /boot /dev /dev/shm /etc /home /media /mnt /opt /proc /run /srv /sys /tmp /usr /usr/local /var /var/cache
            /var/lib /var/log /var/run /var/spool /var/tmp /Users /export /export/home /var/home""");

    private static final List<Path> HOMES = BytePaths.list("/home /var/home /export/home /Users");
    private static final List<Path> SERVICES =
            BytePaths.list("/run /var/run /proc /dev /boot /var/spool /var/mail /var/backups");
    private static final List<Path> SYSTEM = BytePaths.list("/etc /var /opt /sys /snap /nix");
    private static final List<Path> SECRETS = BytePaths.list("""
            /etc/ssh /etc/ssl/private /etc/pki/tls/private /etc/sudoers.d /etc/security /etc/kubernetes /etc/letsencrypt
            /etc/wireguard /etc/NetworkManager /etc/apt/auth.conf /etc/apt/auth.conf.d /var/lib/docker /var/lib/kubelet""");
    private static final Pattern SECRET_NAME = Pattern.compile("""
            (?xs) \\.(ssh|gnupg|aws|azure|kube|docker|netrc|npmrc|pypirc|pgpass|my\\.cnf|git-credentials|vault-token|htpasswd)
            | \\.env(\\.(?!example|sample).*)? | \\.\\w+_history | g?shadow-? | sudoers | id_(rsa|dsa|ecdsa|ed25519)(_sk)?
            | \\.?(credentials|secrets?|tokens?|passwords?)(\\.(json|toml|ya?ml|xml|txt|ini|properties))?
            | .*(\\.(key|p12|pfx|jks|keytab|kdbx|tfstate)|key\\.pem)""");

    /** Where programs are installed among a home's settings. */
    private static final Pattern HOMES_PROGRAMS = Pattern.compile("""
            (?xs) \\.(local/(bin|lib|pipx|share/(uv/python|pipx|virtualenvs|mise/installs))|cargo/(bin|registry)|m2/repository
            |rustup|nvm|pyenv|rbenv|sdkman/candidates|asdf/(installs|shims)|jdks|venvs?|virtualenvs|ghcup|opam)(/.*)?""");

    private static final int OTHERS_READ = 04;
    private static final int SOCKET = 0140000;
    private static final int FIFO = 0010000;

    /** A secret this near a folder's top is its owner's. One further down is more often a package's test data. */
    private static final int NEAR = 2;

    private static final int MOST_IN_A_FOLDER = 50_000;

    private final Outside outside;
    private final Map<Path, Optional<Risk>> searched = new HashMap<>();
    private int entriesLeft = 200_000;

    Risks(Outside outside) {
        this.outside = outside;
    }

    /** Returns whether it is a folder that nothing should be folded into. */
    boolean isBroad(Path path) {
        return BROAD.contains(path)
                || outside.home().startsWith(path)
                || homeOver(path).equals(Optional.of(path));
    }

    /** Returns whether it belongs to the host's own programs and settings. */
    static boolean isSystem(Path path) {
        return BytePaths.isWithin(path, View.PROGRAMS)
                || BytePaths.isWithin(path, SYSTEM)
                || BytePaths.isWithin(path, SERVICES);
    }

    /** Judges a path both as it is written and by where its links lead. */
    Optional<Risk> of(Path host, boolean writable) {
        Path real = BytePaths.real(host);
        return grave(real, writable)
                .or(() -> grave(host, writable))
                .map(text -> new Risk(text, true))
                .or(() -> Files.isDirectory(real) ? searched.computeIfAbsent(real, this::search) : Optional.empty())
                .or(() -> mild(real, writable).map(text -> new Risk(text, false)));
    }

    private Optional<String> grave(Path path, boolean writable) {
        Optional<Path> home = homeOver(path);
        String inHome = home.map(found -> Text.path(found.relativize(path))).orElse("");
        String text = null;
        if (BytePaths.depth(path) == 0) {
            text = "hands over every file of the host";
        } else if (home.isPresent() && inHome.isEmpty()) {
            text = "hands over a whole home, with its keys and passwords";
        } else if (isBroad(path)) {
            text = "hands over all that is in this folder; bind only what the command needs of it";
        } else if (isPassage(BytePaths.mode(path))) {
            text = "hands over a socket or FIFO, and with it all that the program behind it can do";
        } else if (BytePaths.isWithin(path, SECRETS) || hasSecretName(path)) {
            text = "hands over a secret, to judge by its name";
        } else if (home.isPresent() && !home.get().equals(outside.home())) {
            text = "hands over another user's files";
        } else if (inHome.startsWith(".")
                && (writable || !HOMES_PROGRAMS.matcher(inHome).matches())) {
            text = "hands over your own settings, which can hold passwords and tokens";
        } else if (BytePaths.isWithin(path, SERVICES) && !path.startsWith("/dev/shm")) {
            text = "hands over a part of the running host";
        } else if (isSystem(path) && isPrivate(BytePaths.mode(path))) {
            text = "hands over what the host keeps from its ordinary users";
        } else if (writable && runsOnHost(path)) {
            text =
                    "lets the command change what the host runs or trusts; under namespaces, --cow would leave the host as it is";
        }
        return Optional.ofNullable(text);
    }

    private Optional<String> mild(Path path, boolean writable) {
        String text = null;
        if (writable && holdsRepository(path)) {
            text = "lets the command plant git hooks; under namespaces, --cow with --apply refuses those";
        } else if (path.startsWith("/etc")) {
            text = "shows settings of the host, so look first whether they hold a password";
        } else if (Files.isRegularFile(path) && isPrivate(BytePaths.mode(path))) {
            text = "shows a file that other users may not read";
        } else if (isPersonal(path)) {
            text = (writable ? "lets the command change" : "shows") + " files of yours that are not part of the job";
        } else if (!isOfJob(path) && liesInPrivateFolder(path)) {
            text = "shows what other users may not read";
        }
        return Optional.ofNullable(text);
    }

    /** Returns whether it is in the working directory, and that is one job's. A service starts in the root. */
    boolean isOfJob(Path path) {
        return path.startsWith(outside.directory()) && !isBroad(outside.directory());
    }

    private boolean liesInPrivateFolder(Path path) {
        return homeOver(path).isEmpty()
                && Stream.iterate(path, Objects::nonNull, Path::getParent)
                        .anyMatch(at -> isPrivate(BytePaths.mode(at)));
    }

    private static boolean holdsRepository(Path folder) {
        try (Stream<Path> near = Files.walk(folder, NEAR)) {
            return near.limit(MOST_IN_A_FOLDER).anyMatch(entry -> entry.endsWith(".git"));
        } catch (IOException | UncheckedIOException e) {
            return Files.exists(folder.resolve(".git"));
        }
    }

    private boolean isPersonal(Path path) {
        return homeOver(path).isPresent()
                && !isOfJob(path)
                && !HOMES_PROGRAMS
                        .matcher(Text.path(outside.home().relativize(path)))
                        .matches();
    }

    private boolean runsOnHost(Path path) {
        return (isSystem(path) && !path.startsWith("/var/tmp") && !path.startsWith("/dev/shm"))
                || Text.path(path).matches("(?s).*/\\.git(/.*)?")
                || outside.searchPath("PATH").stream()
                        .map(BytePaths::real)
                        .anyMatch(folder -> folder.startsWith(path) || path.startsWith(folder));
    }

    private Optional<Path> homeOver(Path path) {
        if (path.startsWith(outside.home()) && BytePaths.depth(outside.home()) > 0) {
            return Optional.of(outside.home());
        }
        return path.startsWith("/root")
                ? Optional.of(Path.of("/root"))
                : HOMES.stream()
                        .filter(homes -> path.startsWith(homes) && !path.equals(homes))
                        .map(homes -> BytePaths.head(path, BytePaths.depth(homes) + 1))
                        .findFirst();
    }

    /** Goes level by level, so that the first secret is the nearest. */
    private Optional<Risk> search(Path top) {
        int left = MOST_IN_A_FOLDER;
        Deque<Path> folders = new ArrayDeque<>(List.of(top));
        while (!folders.isEmpty()) {
            try (DirectoryStream<Path> entries = Files.newDirectoryStream(folders.remove())) {
                for (Path entry : entries) {
                    if (--left < 0 || --entriesLeft < 0) {
                        return Optional.of(
                                new Risk("shows a folder that is too large to be searched for secrets", false));
                    }
                    if (looksSecret(entry)) {
                        return Optional.of(new Risk(
                                "also hands over " + BytePaths.quoted(entry) + ", which looks like a secret",
                                BytePaths.depth(entry) - BytePaths.depth(top) <= NEAR));
                    }
                    if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
                        folders.add(entry);
                    }
                }
            } catch (IOException | DirectoryIteratorException e) {
                // The command could not list it either.
            }
        }
        return Optional.empty();
    }

    private static boolean looksSecret(Path entry) {
        int mode = BytePaths.mode(entry);
        return SECRET_NAME.matcher(Text.fileName(entry)).matches()
                || SECRETS.contains(entry)
                || isPassage(mode)
                || (isSystem(entry) && isPrivate(mode) && Files.isReadable(entry) && !entry.startsWith("/sys"));
    }

    private static boolean hasSecretName(Path path) {
        for (Path name : path) {
            if (SECRET_NAME.matcher(Text.path(name)).matches()) {
                return true;
            }
        }
        return false;
    }

    private static boolean isPassage(int mode) {
        return (mode & BytePaths.TYPE) == SOCKET || (mode & BytePaths.TYPE) == FIFO;
    }

    private static boolean isPrivate(int mode) {
        return mode != 0 && (mode & OTHERS_READ) == 0;
    }
}
