package cage.api.classpath.impl;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.HostPath;
import cage.api.SandboxException;
import cage.api.Text;
import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/**
 * The jars and folders of a {@code JavaCommand}, and the arguments that name them. Each is bound alone, in a folder of
 * its own beneath {@code /java} or at its own path, so nothing that lies beside it shows.
 */
public final class JavaCode {
    static final String ROOT = "/java";

    /** A jar or folder: its real path on the host, and its path inside. */
    record Entry(Path source, String target) {
        boolean holds(String resource) throws IOException {
            if (Files.isDirectory(source)) {
                return Files.isRegularFile(source.resolve(resource));
            }
            try (JarFile jar = new JarFile(source.toFile(), false, ZipFile.OPEN_READ, Runtime.version())) {
                return jar.getEntry(resource) != null;
            }
        }
    }

    private final String mainClass;
    private final Predicate<Path> wanted;
    private final boolean keepPaths;
    private final Map<Path, Entry> entries = new LinkedHashMap<>();
    private final List<Path> named = new ArrayList<>();
    private final List<String> arguments = new ArrayList<>();

    JavaCode(String mainClass, Predicate<Path> wanted, boolean keepPaths) {
        this.mainClass = mainClass;
        this.wanted = wanted;
        this.keepPaths = keepPaths;
    }

    /** The code on a class path that the caller chose. */
    public static JavaCode on(List<Path> classPath, String mainClass, Predicate<Path> wanted, boolean keepPaths)
            throws IOException {
        JavaCode code = new JavaCode(mainClass, wanted, keepPaths);
        List<Entry> path = new ArrayList<>();
        for (Path given : classPath) {
            for (Path file : expand(given)) {
                if (!Files.isDirectory(file) && manifest(file).isEmpty()) {
                    throw new SandboxException(Text.quoted(file.toString())
                            + (Files.exists(file) ? " is neither a jar nor a folder" : " does not exist")
                            + ": correct the class path");
                }
                code.named.add(file.toRealPath());
                path.addAll(code.addToClassPath(file));
            }
        }
        code.requireMain(path);
        code.addPath("-cp", path);
        code.addArguments(mainClass);
        return code;
    }

    /** Returns the JVM's arguments, up to the main class. */
    public List<String> arguments() {
        return arguments;
    }

    /** Returns what the sandbox must show. */
    public List<ShownFile> files() throws IOException {
        List<ShownFile> files = new ArrayList<>();
        for (Entry entry : entries.values()) {
            for (Path file : isShared(entry.source) ? ownClasses(entry) : List.of(entry.source)) {
                String rest = entry.source.toUri().relativize(file.toUri()).getPath();
                files.add(new ShownFile(file, entry.target + "/" + rest));
            }
        }
        return files;
    }

    void addArguments(String... words) {
        arguments.addAll(List.of(words));
    }

    /** With no entry the path is one that holds no class, as the JVM would otherwise search its working directory. */
    void addPath(String option, List<Entry> path) {
        addArguments(
                option,
                path.isEmpty()
                        ? ROOT
                        : String.join(":", path.stream().map(Entry::target).toList()));
    }

    /**
     * Adds a jar or folder with all that its manifest names, and returns what is new in the JVM's order of search. Like
     * the JVM, it passes over what is missing or no jar.
     */
    List<Entry> addToClassPath(Path file) throws IOException {
        boolean isFolder = Files.isDirectory(file);
        Optional<Manifest> manifest = isFolder ? Optional.empty() : manifest(file);
        if ((!isFolder && manifest.isEmpty()) || entries.containsKey(file.toRealPath())) {
            return List.of();
        }
        List<Entry> added = new ArrayList<>(add(file).stream().toList());
        String more = manifest.map(found -> found.getMainAttributes().getValue(Attributes.Name.CLASS_PATH))
                .orElse("");
        for (String url : added.isEmpty() ? new String[0] : more.strip().split("\\s+", -1)) {
            String path = url.replaceFirst("^file:(//(localhost)?(?=/))?", "");
            if (!path.isEmpty() && !path.matches("[a-zA-Z][-+.a-zA-Z0-9]*:.*")) {
                Path next = file.toRealPath().resolveSibling(decode(path)).normalize();
                // The JVM takes a folder only from a URL that says so.
                if (Files.isDirectory(next) == path.matches(".*/|(.*/)?\\.\\.?")) {
                    added.addAll(addToClassPath(next));
                }
            }
        }
        return added;
    }

    /** Adds one jar or folder, unless it is unwanted. It keeps its name, which may be that of an automatic module. */
    Optional<Entry> add(Path file) throws IOException {
        Path real = file.toRealPath();
        if (!wanted.test(real)) {
            return Optional.empty();
        }
        String target = keepPaths ? ownPath(file, real) : beneathRoot(file, real);
        return Optional.of(entries.computeIfAbsent(real, source -> new Entry(source, target)));
    }

    private static String beneathRoot(Path file, Path real) {
        CRC32 id = new CRC32();
        id.update(HostPath.of(real).toBytes());
        String name = Files.isDirectory(real) ? "classes" : Text.fileName(file).replaceAll("[^-+.a-zA-Z0-9]", "_");
        return ROOT + "/" + Long.toHexString(id.getValue()) + "/" + name;
    }

    private static String ownPath(Path file, Path real) throws IOException {
        Path folder = file.toAbsolutePath().getParent();
        boolean renamed = folder != null
                && !Files.isDirectory(real)
                && !Text.fileName(file).equals(Text.fileName(real));
        Path own = renamed ? Objects.requireNonNull(folder).toRealPath().resolve(file.getFileName()) : real;
        String path = HostPath.of(own).toString();
        if (path.contains(":")) {
            throw new SandboxException(Text.quoted(path)
                    + " cannot keep its path, since a colon ends an entry of the class path: move or rename it");
        }
        return path;
    }

    void requireMain(List<Entry> path) throws IOException {
        for (Entry entry : path) {
            if (entry.holds(mainFile())) {
                return;
            }
        }
        throw refuse("is in none of the " + path.size() + " jars and folders that the sandbox would get");
    }

    SandboxException refuse(String why) {
        return new SandboxException("the class " + Text.quoted(mainClass) + " " + why
                + ": name the jars or folders that hold it and its libraries, with"
                + " JavaCommand.builder(mainClass, classPath)");
    }

    /** Returns the text of a URL's path. A percent sign that starts no escape stands for itself. */
    static String decode(String path) {
        return URLDecoder.decode(path.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
    }

    private String mainFile() {
        return mainClass.replace('.', '/') + ".class";
    }

    /** Whether a folder, such as that of a class path of ".", is plainly there for more than classes. */
    private boolean isShared(Path folder) throws IOException {
        if (named.contains(folder) || !Files.isDirectory(folder)) {
            return false;
        }
        for (String property : List.of("user.dir", "user.home", "java.io.tmpdir")) {
            Path place = Path.of(System.getProperty(property, ""));
            if (Files.exists(place) && place.toRealPath().startsWith(folder)) {
                return true;
            }
        }
        return entries.keySet().stream().anyMatch(other -> other.startsWith(folder) && Files.isRegularFile(other));
    }

    /** The class files in the main class's outermost package, or beside it if it has none, and a module's own. */
    private List<Path> ownClasses(Entry folder) throws IOException {
        if (!folder.holds(mainFile())) {
            return List.of();
        }
        int dot = mainClass.indexOf('.');
        try (Stream<Path> files =
                dot < 0 ? Files.list(folder.source) : Files.walk(folder.source.resolve(mainClass.substring(0, dot)))) {
            return Stream.concat(files, Stream.of(folder.source.resolve("module-info.class")))
                    .filter(file -> file.toString().endsWith(".class") && Files.isRegularFile(file))
                    .distinct()
                    .sorted()
                    .toList();
        }
    }

    private static List<Path> expand(Path given) throws IOException {
        if (!Text.fileName(given).equals("*")) {
            return List.of(given);
        }
        Path folder = given.toAbsolutePath().resolveSibling("");
        if (!Files.isDirectory(folder)) {
            return List.of(given);
        }
        try (Stream<Path> files = Files.list(folder)) {
            return files.filter(file -> Text.fileName(file).matches(".*\\.(jar|JAR)"))
                    .sorted()
                    .toList();
        }
    }

    /** Returns a jar's manifest, which may be blank, or empty for what is no jar. */
    private static Optional<Manifest> manifest(Path file) throws IOException {
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            return Optional.empty();
        }
        try (JarFile jar = new JarFile(file.toFile(), false)) {
            return Optional.ofNullable(jar.getManifest()).or(() -> Optional.of(new Manifest()));
        } catch (ZipException noJar) {
            return Optional.empty();
        }
    }
}
