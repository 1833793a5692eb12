package cage.itest.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** JVMs with a recording, without one, and without a recorder. */
class FlightRecorderTest {
    private static final String MODULE_PATH = Build.LIB + ":" + Build.METRICS;
    private static final String FACTORY = "jdk.jfr.EventFactory ";

    @TempDir
    static Path classes;

    @TempDir
    Path dir;

    @BeforeAll
    static void compile() {
        String source = "src/test/application/app/Recorded.java";
        Build.tool("javac", "-proc:none", "-p", MODULE_PATH, "--add-modules=cage.metrics", "-d", classes, source);
    }

    @Test
    void aRecordingHasTheEventsOfTheNamedModule() throws Exception {
        Path recording = dir.resolve("app.jfr");

        assertThat(classesAndExceptionsWith("-XX:StartFlightRecording=settings=none,filename=" + recording))
                .contains(FACTORY);

        assertThat(RecordingFile.readAllEvents(recording))
                .filteredOn(event -> event.getEventType().getCategoryNames().contains("cage"))
                .map(event -> event.getEventType().getName() + " " + event.getString("name"))
                .contains("cage.Start first", "cage.End first");
    }

    @Test
    void withoutARecordingTheRecorderIsNotSetUp() throws Exception {
        assertThat(classesAndExceptionsWith("--add-modules=jdk.jfr"))
                .contains("jdk.jfr.FlightRecorder ")
                .doesNotContain(FACTORY, "jdk.jfr.internal.");
    }

    @Test
    void withoutARecorderTheMetersWork() throws Exception {
        assertThat(classesAndExceptionsWith("--limit-modules=java.se,cage.backend.helper,micrometer.commons"))
                .contains("cage.metrics.impl.FlightListener ")
                .doesNotContain("source: jrt:/jdk.jfr")
                .doesNotContainPattern("NoClassDefFoundError.*jdk/jfr");
    }

    private String classesAndExceptionsWith(String option) throws Exception {
        Path log = dir.resolve("classes.log");
        List<String> command = new ArrayList<>(List.of(System.getProperty("java.home") + "/bin/java", option));
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-Xlog:class+load,exceptions:file=" + log));
        command.addAll(List.of("-p", MODULE_PATH, "--add-modules=cage.metrics", "-cp", classes.toString()));
        command.add("app.Recorded");

        assertThat(Build.outputOf(new ProcessBuilder(command), dir)).endsWith("counted\n");
        return Files.readString(log);
    }
}
