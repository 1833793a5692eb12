package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.classpath.impl.ShownFile;
import java.io.IOException;
import java.io.InputStream;
import java.lang.module.Configuration;
import java.lang.module.ModuleFinder;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JavaCommandTest {
    private static final String MAIN = Main.class.getName();
    private static final String MAIN_FILE = MAIN.replace('.', '/') + ".class";

    static final class Main {}

    @TempDir
    Path dir;

    @Test
    void manifestsAreFollowedInTheJvmsOrder() throws Exception {
        Path app = jar("app.jar", "lib/a%20b+.jar missing.jar conf conf/ jar:x " + dir.toUri() + "last.jar");
        jar("lib/a b+.jar", "c.jar ../app.jar");
        jar("lib/c.jar", "");
        jar("lib/unnamed.jar", "");
        jar("last.jar", "");
        Files.createDirectory(dir.resolve("conf"));

        JavaCommand java = JavaCommand.builder(MAIN, List.of(app)).build();

        assertThat(path(java, "-cp")).containsExactly("app.jar", "lib/a b+.jar", "lib/c.jar", "conf", "last.jar");
        assertThat(java.mounts()).allMatch(mount -> mount.kind().equals(Mount.Kind.READ_ONLY));
        assertThat(java.command().build().arguments()).noneMatch(word -> word.contains(dir.toString()));
    }

    @Test
    void aWildcardShowsJarsAloneAndSomeCanBeLeftOut() throws Exception {
        jar("b.jar", "");
        jar("a.JAR", "");
        jar("c.jar", "");
        Files.writeString(dir.resolve("secret"), "secret");

        JavaCommand java = JavaCommand.builder(MAIN, List.of(dir.resolve("*")))
                .without(entry -> entry.endsWith("b.jar"))
                .build();

        assertThat(shown(java)).containsExactly("a.JAR", "c.jar");
    }

    @Test
    void theFolderOfAJarIsShownOnlyIfTheCallerNamesIt() throws Exception {
        Path app = jar("app.jar", ". ../");

        assertThat(shown(JavaCommand.builder(MAIN, List.of(app)).build())).containsExactly("app.jar");
        assertThat(shown(JavaCommand.builder(MAIN, List.of(app, dir)).build())).containsExactly("app.jar", "");
    }

    @Test
    void loadersKeepTheirOrder() throws Exception {
        URL[] own = {jar("child.jar", "").toUri().toURL()};
        try (URLClassLoader parent = loader(jar("parent.jar", "").toUri().toURL());
                URLClassLoader usual = new Defining(own, parent);
                URLClassLoader web = new Defining(own, parent) {
                    @Override
                    public URL getResource(String name) {
                        return findResource(name);
                    }
                }) {
            assertThat(path(JavaCommand.of(usual.loadClass(MAIN)), "-cp")).containsExactly("parent.jar", "child.jar");
            assertThat(path(JavaCommand.of(web.loadClass(MAIN)), "-cp")).containsExactly("child.jar", "parent.jar");
        }
    }

    @Test
    void aModuleOfAnotherLayerRunsAsAModule() throws Exception {
        jar("plug-in-1.0.jar", "");
        Configuration modules =
                ModuleLayer.boot().configuration().resolve(ModuleFinder.of(dir), ModuleFinder.of(), Set.of("plug.in"));
        ClassLoader loader = ModuleLayer.boot()
                .defineModulesWithOneLoader(modules, ClassLoader.getPlatformClassLoader())
                .findLoader("plug.in");

        JavaCommand java = JavaCommand.of(loader.loadClass(MAIN));

        assertThat(path(java, "-p")).contains("plug-in-1.0.jar");
        assertThat(java.command("x").build().arguments()).endsWith("-m", "plug.in/" + MAIN, "x");
    }

    @Test
    void whatCannotWorkIsRefusedWithItsRemedy() throws Exception {
        Path app = jar("app.jar", "");
        Path text = Files.writeString(dir.resolve("text"), "text");

        assertRefused(JavaCommand.builder("other.Main", List.of(app)), "other.Main", "is in none of the 1 jars");
        assertRefused(JavaCommand.builder(MAIN, List.of(app, text)), "text\" is neither a jar nor a folder");
        assertRefused(JavaCommand.builder(MAIN, List.of(app, dir.resolve("no/*"))), "no/*\" does not exist");
        assertRefused(JavaCommand.builder(MAIN, List.of(app)).jdk(dir), "has no bin/java", "jdk(...)");
        List<Path> many = new ArrayList<>(List.of(app));
        for (int i = 0; i < ShownFile.MOST; i++) {
            many.add(Files.createDirectory(dir.resolve("classes" + i)));
        }
        assertRefused(JavaCommand.builder(MAIN, many), "850 is the most", "without(...)");
        // The class is found in the first, so the second is never opened.
        try (URLClassLoader remote = loader(
                app.toUri().toURL(), URI.create("jrt:/java.base/password").toURL())) {
            assertThatThrownBy(() -> JavaCommand.of(remote.loadClass(MAIN)))
                    .hasMessageContaining("jrt: URL")
                    .hasMessageNotContaining("password");
        }
    }

    @Test
    void badArgumentsAreRefusedAtOnce() {
        for (String name : List.of("", "-version", "@file", "a/B", "a..B")) {
            assertThatIllegalArgumentException().isThrownBy(() -> JavaCommand.builder(name, List.of()));
        }
        for (String option : List.of("-cp", "--module-path=x", "-jar", "-Dkey=secret\0")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> JavaCommand.builder(Main.class).jvmOptions(option))
                    .withMessageNotContaining("secret");
        }
    }

    @Test
    void twoCommandsShareOnePolicy() throws Exception {
        Path common = jar("common.jar", "");
        JavaCommand one =
                JavaCommand.builder(MAIN, List.of(jar("1/app.jar", ""), common)).build();
        JavaCommand two =
                JavaCommand.builder(MAIN, List.of(jar("2/app.jar", ""), common)).build();

        SandboxPolicy both = two.addTo(one.addTo(SandboxPolicy.defaults()));

        assertThat(both.mounts())
                .containsAll(one.mounts())
                .containsAll(two.mounts())
                .hasSize(one.mounts().size() + 1);
    }

    @Test
    void withKeptPathsEveryBindHasItsOwnNameAndALinkedJarThatOfTheLink() throws Exception {
        Path real = dir.toRealPath();
        Path link = Files.createSymbolicLink(real.resolve("module-1.0.jar"), jar("store/4f2a", ""));
        Path classes = Files.createDirectory(real.resolve("classes"));

        JavaCommand java = JavaCommand.builder(MAIN, List.of(link, classes.resolve("../classes")))
                .keepPaths(true)
                .build();

        assertThat(java.command().build().arguments()).containsSequence("-cp", link + ":" + classes);
        assertThat(java.mounts())
                .allSatisfy(mount -> assertThat(mount.source().orElseThrow()).hasToString(mount.target()))
                .map(Mount::target)
                .contains(link.toString(), classes.toString());
        assertRefused(JavaCommand.builder(MAIN, List.of(jar("a:b.jar", ""))).keepPaths(true), "a:b.jar", "colon");
    }

    @Test
    void aPolicyThatNamesLandlockNeedsKeptPaths() throws Exception {
        SandboxPolicy landlock =
                SandboxPolicy.builder().isolation(Isolation.landlock()).build();
        JavaCommand.Builder builder = JavaCommand.builder(MAIN, List.of(jar("app.jar", "")));
        JavaCommand renaming = builder.build();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> renaming.addTo(landlock))
                .withMessageContaining("keepPaths(true)");
        assertThat(builder.keepPaths(true).build().addTo(landlock).mounts()).isNotEmpty();
    }

    /** Defines the class itself, whatever its parent has. */
    private static class Defining extends URLClassLoader {
        Defining(URL[] urls, ClassLoader parent) {
            super(urls, parent);
        }

        @Override
        public Class<?> loadClass(String name) throws ClassNotFoundException {
            return name.equals(MAIN) ? findClass(name) : super.loadClass(name);
        }
    }

    private static URLClassLoader loader(URL... urls) {
        return new URLClassLoader(urls, ClassLoader.getPlatformClassLoader());
    }

    private static void assertRefused(JavaCommand.Builder builder, String... words) {
        assertThatThrownBy(builder::build).isInstanceOf(SandboxException.class).hasMessageContainingAll(words);
    }

    /** The host's files that an option names, in its order. */
    private List<String> path(JavaCommand java, String option) {
        List<String> words = java.command().build().arguments();
        return inDir(Stream.of(words.get(words.indexOf(option) + 1).split(":"))
                .flatMap(target ->
                        java.mounts().stream().filter(mount -> mount.target().equals(target))));
    }

    private List<String> shown(JavaCommand java) {
        return inDir(java.mounts().stream());
    }

    private List<String> inDir(Stream<Mount> mounts) {
        return mounts.map(mount -> mount.source().orElseThrow().toPath())
                .filter(source -> source.startsWith(dir) || dir.startsWith(source))
                .map(source -> dir.relativize(source).toString())
                .toList();
    }

    private Path jar(String name, String classPath) throws IOException {
        Path jar = dir.resolve(name);
        Files.createDirectories(jar.getParent());
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().put(Attributes.Name.CLASS_PATH, classPath);
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest);
                InputStream main = Main.class.getResourceAsStream("/" + MAIN_FILE)) {
            out.putNextEntry(new ZipEntry(MAIN_FILE));
            main.transferTo(out);
        }
        return jar;
    }
}
