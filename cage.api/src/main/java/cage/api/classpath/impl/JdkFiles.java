package cage.api.classpath.impl;

import cage.api.SandboxException;
import cage.api.Text;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The files that a JDK runs on. They keep their paths inside, since a packaged JDK is full of links that leave it. */
public final class JdkFiles {
    /**
     * Not the whole folder: {@code conf/management} is where JMX passwords are kept, and an image made by jlink may have
     * the application's settings beside these.
     */
    private static final List<String> PARTS = List.of(
            "bin",
            "lib",
            "release",
            "conf/security",
            "conf/accessibility.properties",
            "conf/jaxp.properties",
            "conf/logging.properties",
            "conf/net.properties",
            "conf/sound.properties",
            "conf/stax.properties",
            "conf/swing.properties");

    private final Path home;

    /** The real file or folder that belongs at each path. */
    private final Map<Path, Path> sources = new LinkedHashMap<>();

    private JdkFiles(Path home) {
        this.home = home;
    }

    /** Finds those of the JDK that runs this code. */
    public static JdkFiles ofCaller() throws IOException {
        String home = System.getProperty("java.home");
        if (home == null) {
            throw new SandboxException("this program runs on no JDK: name one with jdk(...)");
        }
        return in(Path.of(home));
    }

    /** Finds those of the JDK in a folder. */
    public static JdkFiles in(Path home) throws IOException {
        if (Stream.of("bin/java", "bin/java.exe").map(home::resolve).noneMatch(Files::isRegularFile)) {
            throw new SandboxException(
                    Text.quoted(home.toString()) + " has no bin/java: name a JDK that has one with jdk(...)");
        }
        JdkFiles jdk = new JdkFiles(home.toRealPath());
        List<Path> parts =
                PARTS.stream().map(jdk.home::resolve).filter(Files::exists).toList();
        for (Path part : parts) {
            jdk.sources.put(part, part.toRealPath());
        }
        for (Path part : parts) {
            jdk.followLinks(part.toRealPath(), part);
        }
        return jdk;
    }

    /** Returns the path of {@code java} inside. */
    public String program() {
        return inside(home.resolve("bin/java"));
    }

    /** Returns what the sandbox must show. */
    public List<ShownFile> files() {
        return sources.entrySet().stream()
                .map(bind -> new ShownFile(bind.getValue(), inside(bind.getKey())))
                .toList();
    }

    /** Puts what each link beneath a source finally leads to at the place that the link names inside. */
    private void followLinks(Path source, Path target) throws IOException {
        List<Path> links;
        try (Stream<Path> found = Files.find(source, Integer.MAX_VALUE, (path, file) -> file.isSymbolicLink())) {
            links = found.filter(Files::exists).sorted().toList();
        }
        for (Path link : links) {
            Path named = target.resolve(source.relativize(link))
                    .resolveSibling(Files.readSymbolicLink(link))
                    .normalize();
            Path real = link.toRealPath();
            boolean holdsItself = source.startsWith(real) || home.startsWith(real);
            if (!holdsItself && sources.keySet().stream().noneMatch(named::startsWith)) {
                sources.put(named, real);
                if (sources.size() <= ShownFile.MOST) {
                    followLinks(real, named);
                }
            }
        }
    }

    /** A URI has slashes on any system, and its text does not pass through the locale. */
    private static String inside(Path path) {
        return path.toUri().getPath();
    }
}
