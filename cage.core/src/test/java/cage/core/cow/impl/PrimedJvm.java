package cage.core.cow.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Changes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import org.slf4j.Logger;

/** Options for a JVM that is started many times: it maps its classes from an archive. */
final class PrimedJvm {
    private final Path archive;
    private final String classPath;

    /** Has the tests, the core and what that needs. Only classes from jars can be archived. */
    PrimedJvm(Path folder) throws Exception {
        List<String> jars = new ArrayList<>();
        for (Class<?> type : List.of(PrimedJvm.class, ChangeSet.class, Changes.class, Logger.class)) {
            Path source = Path.of(
                    type.getProtectionDomain().getCodeSource().getLocation().toURI());
            jars.add(Files.isDirectory(source) ? pack(source, folder + "/" + jars.size() + ".jar") : source.toString());
        }
        archive = folder.resolve("classes.jsa");
        classPath = String.join(":", jars);
    }

    /** A JVM with these options makes the archive as it exits. */
    List<String> priming() {
        return List.of("-XX:ArchiveClassesAtExit=" + archive, "-cp", classPath);
    }

    /** A JDK that comes without an archive of its own classes can add none, and starts at its usual pace. */
    boolean needsPriming() {
        return System.getProperty("java.vm.info").contains("sharing") && Files.notExists(archive);
    }

    /** A JVM that is killed would leave its file of performance data behind. */
    List<String> options() {
        return List.of(
                "-XX:SharedArchiveFile=" + archive,
                "-XX:CompileThresholdScaling=8",
                "-XX:-UsePerfData",
                "-cp",
                classPath);
    }

    private static String pack(Path classes, String jar) {
        ToolProvider tool = ToolProvider.findFirst("jar").orElseThrow();
        assertThat(tool.run(System.out, System.err, "-c0f", jar, "-C", classes.toString(), "cage"))
                .isZero();
        return jar;
    }
}
