package cage.api.classpath.impl;

import cage.api.Text;
import cage.api.classpath.impl.JavaCode.Entry;
import java.io.File;
import java.io.IOException;
import java.lang.module.ResolvedModule;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the files behind a loaded class, from its {@link ModuleLayer} and its chain of class loaders. */
public final class LoadedCode {
    /** The URL of a whole jar or folder. */
    private static final Pattern PLAIN = Pattern.compile("file:(?://(?=/))?(.+)|jar:file:(?://(?=/))?((?:(?!!/).)+)!/");

    /** The URL of an entry of a Spring Boot jar or war: from Spring Boot 3.2 on, and before. */
    private static final Pattern NESTED =
            Pattern.compile("jar:(?:nested:(.+?)/!|file:(.+?)!/)(BOOT-INF|WEB-INF)/(?:classes|lib).*");

    /** Spring Boot's launcher for another main class than the manifest's: from 3.2 on, and before. */
    private static final List<String> BOOT_LAUNCHERS = List.of(
            "org.springframework.boot.loader.launch.PropertiesLauncher",
            "org.springframework.boot.loader.PropertiesLauncher");

    private final Class<?> main;
    private final JavaCode code;
    private final List<Entry> classPath = new ArrayList<>();

    /** The Spring Boot jar that the class comes from, its folder of code, and what its loader has from outside it. */
    private record Boot(Path archive, String folder, List<Entry> beside) {}

    private @Nullable Boot boot;

    private LoadedCode(Class<?> main, Predicate<Path> wanted, boolean keepPaths) {
        this.main = main;
        this.code = new JavaCode(main.getName(), wanted, keepPaths);
    }

    /** Returns the wanted part of the path that a class was loaded from. */
    public static JavaCode of(Class<?> main, Predicate<Path> wanted, boolean keepPaths) throws IOException {
        return new LoadedCode(main, wanted, keepPaths).find();
    }

    private JavaCode find() throws IOException {
        Module module = main.getModule();
        ModuleLayer layer = module.getLayer();
        addModules(layer == null ? ModuleLayer.boot() : layer);
        addLoader(main.getClassLoader());
        code.addPath("-cp", classPath);
        if (layer != null) {
            code.addArguments("-m", module.getName() + "/" + main.getName());
        } else if (boot != null) {
            startThrough(boot);
        } else {
            code.requireMain(classPath);
            code.addArguments(main.getName());
        }
        return code;
    }

    /** Only the modules that were resolved are shown, and all of them are resolved again. */
    private void addModules(ModuleLayer layer) throws IOException {
        Map<String, ResolvedModule> modules = new TreeMap<>();
        collect(layer, modules);
        List<Entry> path = new ArrayList<>();
        List<String> roots = new ArrayList<>();
        for (ResolvedModule module : modules.values()) {
            URI location = module.reference().location().orElse(URI.create("none:none"));
            if ("file".equals(location.getScheme())) {
                Optional<Entry> entry = code.add(Path.of(location));
                if (module.name().equals(main.getModule().getName())) {
                    code.requireMain(entry.stream().toList());
                }
                if (entry.isPresent()) {
                    path.add(entry.get());
                    roots.add(module.name());
                }
            } else if (!"jrt".equals(location.getScheme())) {
                throw code.refuse("has the module " + module.name() + " in its layer, which comes from no file");
            } else if (module.name().startsWith("jdk.incubator.")) {
                roots.add(module.name());
            }
        }
        if (!path.isEmpty()) {
            code.addPath("-p", path);
        }
        if (!roots.isEmpty()) {
            code.addArguments("--add-modules", "ALL-DEFAULT," + String.join(",", roots));
        }
    }

    private static void collect(ModuleLayer layer, Map<String, ResolvedModule> modules) {
        layer.configuration().modules().forEach(module -> modules.putIfAbsent(module.name(), module));
        layer.parents().forEach(parent -> collect(parent, modules));
    }

    private void addLoader(@Nullable ClassLoader loader) throws IOException {
        if (loader == null || loader.equals(ClassLoader.getPlatformClassLoader())) {
            return;
        }
        boolean parentFirst = asksParentFirst(loader);
        if (parentFirst) {
            addLoader(loader.getParent());
        }
        if (loader instanceof URLClassLoader urls) {
            addUrls(urls.getURLs());
        } else if (loader.equals(ClassLoader.getSystemClassLoader()) || isTheJdks(loader, "app")) {
            addSystemClassPath();
        } else if (!(main.getModule().isNamed() && isTheJdks(loader, null))) {
            throw code.refuse("comes from a class loader that does not tell its files, as for an OSGi bundle or a"
                    + " source file (" + loader.getClass().getName() + ")");
        }
        if (!parentFirst) {
            addLoader(loader.getParent());
        }
    }

    /** The JDK's loader of the class path is named "app", and those of a layer's modules have no name. */
    private static boolean isTheJdks(ClassLoader loader, @Nullable String name) {
        return loader.getClass().getModule().equals(Object.class.getModule()) && Objects.equals(loader.getName(), name);
    }

    /** A web application's loader does not. It shows in which copy it finds of a file that nearly every jar has. */
    private static boolean asksParentFirst(ClassLoader loader) {
        ClassLoader parent = loader.getParent();
        URL parents = parent == null ? null : parent.getResource(JarFile.MANIFEST_NAME);
        return parents == null || parents.toString().equals(String.valueOf(loader.getResource(JarFile.MANIFEST_NAME)));
    }

    private void addSystemClassPath() throws IOException {
        String path = System.getProperty("java.class.path", "");
        // An empty entry is the working directory, but a JVM that was started with -m has no class path.
        if (!path.isEmpty() || System.getProperty("jdk.module.main") == null) {
            for (String entry : path.split(File.pathSeparator, -1)) {
                classPath.addAll(code.addToClassPath(Path.of(entry)));
            }
        }
    }

    private void addUrls(URL[] urls) throws IOException {
        List<Entry> files = new ArrayList<>();
        Boot found = null;
        for (URL url : urls) {
            Matcher nested = NESTED.matcher(url.toString());
            Matcher plain = PLAIN.matcher(url.toString());
            if (nested.matches()) {
                found = new Boot(pathIn(nested), nested.group(3), files);
            } else if (plain.matches()) {
                files.addAll(code.addToClassPath(pathIn(plain)));
            } else {
                // The rest of a URL may hold a password.
                throw code.refuse("has a " + url.getProtocol() + ": URL on its class path, which is no file");
            }
        }
        if (found != null) {
            boot = found;
        } else if (boot != null) {
            boot.beside.addAll(files);
        } else {
            classPath.addAll(files);
        }
    }

    private static Path pathIn(Matcher url) {
        return new File(JavaCode.decode(url.group(url.group(1) != null ? 1 : 2))).toPath();
    }

    /** Spring Boot's own launcher reads the nested jars inside the sandbox, so nothing is unpacked on the host. */
    private void startThrough(Boot from) throws IOException {
        List<Entry> archive = code.add(from.archive).stream().toList();
        for (String launcher : BOOT_LAUNCHERS) {
            if (!archive.isEmpty()
                    && classPath.contains(archive.get(0))
                    && archive.get(0).holds(launcher.replace('.', '/') + ".class")) {
                List<String> path =
                        new ArrayList<>(from.beside.stream().map(Entry::target).toList());
                if (from.folder.equals("WEB-INF")) {
                    path.addAll(List.of("WEB-INF/classes", "WEB-INF/lib", "WEB-INF/lib-provided"));
                }
                if (!path.isEmpty()) {
                    code.addArguments("-Dloader.path=" + String.join(",", path));
                }
                // Its home is where it looks for settings: by default the working directory, which may hold input.
                code.addArguments("-Dloader.home=" + JavaCode.ROOT, "-Dloader.main=" + main.getName(), launcher);
                return;
            }
        }
        throw code.refuse("comes from inside " + Text.quoted(from.archive.toString())
                + ", which is left out or is no Spring Boot jar that this JVM was started with");
    }
}
