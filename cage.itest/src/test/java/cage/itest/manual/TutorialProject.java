package cage.itest.manual;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.deployment.Build;
import cage.itest.manual.Page.Block;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The project that the tutorial's reader makes, built as Maven would from the jars that its POM names. */
record TutorialProject(Desk desk) {
    private static final Pattern FILE_NAME = Pattern.compile("\\A(?://|#|<!--) (\\w[\\w/]*\\.(?:java|toml|xml))\\b");

    /** Returns the name that a listing is to be saved under. */
    static Optional<String> fileName(Block block) {
        return FILE_NAME.matcher(block.text()).results().findFirst().map(name -> name.group(1));
    }

    static TutorialProject build(Page page, Path parent) throws Exception {
        TutorialProject project = new TutorialProject(new Desk(Files.createDirectory(parent.resolve("project"))));
        List<String> sources = new ArrayList<>();
        for (Block block : page.blocks()) {
            Optional<Path> file = fileName(block).map(project::file);
            if (file.isPresent()) {
                Files.createDirectories(file.get().getParent());
                Files.writeString(file.get(), block.text());
                if (block.language().equals("java")) {
                    sources.add(file.get().toString());
                }
            }
        }
        Files.writeString(project.file("letter.pdf"), Desk.PDF);
        project.compile(sources);
        return project;
    }

    Path file(String name) {
        return desk.folder().resolve(name);
    }

    private void compile(List<String> sources) throws Exception {
        Path target = Files.createDirectory(file("target"));
        List<String> classPath = new ArrayList<>();
        for (Path jar : jarsFor(Pom.read(file("pom.xml")))) {
            classPath.add(Files.createSymbolicLink(target.resolve(jar.getFileName()), jar)
                    .toString());
        }
        String classes = target.resolve("classes").toString();
        List<String> arguments = new ArrayList<>(
                List.of("-proc:none", "-Xlint:all,-classfile,-path", "-Werror", "--release", "17", "-d", classes));
        arguments.addAll(List.of("-cp", String.join(":", classPath)));
        arguments.addAll(sources);
        Build.tool("javac", arguments.toArray());
        Build.tool("jar", "cf", target.resolve("thumbnails.jar"), "-C", classes, ".");
    }

    /** The distribution's jars for what a POM needs to compile, and for what those need in turn. */
    private static Set<Path> jarsFor(Pom pom) throws Exception {
        Set<Path> jars = new LinkedHashSet<>();
        for (Pom.Dependency dependency : pom.dependencies()) {
            if (dependency.scope().isEmpty()) {
                jars.add(shipped(dependency.artifact()));
                if (dependency.group().equals("cage")) {
                    jars.addAll(jarsFor(Pom.ofModule(dependency.artifact())));
                }
            }
        }
        return jars;
    }

    private static Path shipped(String artifact) throws IOException {
        Pattern name = Pattern.compile(Pattern.quote(artifact) + "-\\d.*\\.jar");
        try (Stream<Path> lib = Files.list(Desk.DISTRIBUTION.resolve("lib"))) {
            List<Path> jars = lib.filter(
                            jar -> name.matcher(jar.getFileName().toString()).matches())
                    .toList();
            assertThat(jars).as("the jar of %s", artifact).hasSize(1);
            return jars.get(0);
        }
    }
}
