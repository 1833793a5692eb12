package cage.itest.harness;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A JVM of its own, without OSGi, for tests of a caller that dies, is stopped or gets signals. */
public final class ChildJvm {
    private ChildJvm() {}

    /**
     * Prepares a JVM that runs {@code main} on the distribution's {@code lib/*} and the test classes. It has no JUnit
     * and no AssertJ. There, {@code Cage.launcher()} gives the backend under test. Its stderr goes to the run's log.
     */
    public static ProcessBuilder of(Class<?> main, String... arguments) {
        return new ProcessBuilder(command(List.of(), main, arguments)).redirectError(ProcessBuilder.Redirect.INHERIT);
    }

    /** The same as a command line, with further JVM options, for starting it through another program. */
    public static List<String> command(List<String> options, Class<?> main, String... arguments) {
        List<String> all = new ArrayList<>(options);
        Path archive = Run.stage().resolve("child.jsa");
        if (Files.exists(archive)) {
            all.add(0, "-XX:SharedArchiveFile=" + archive);
        }
        return onJars(Run.distribution() + "/lib/*", all, main, arguments);
    }

    /** The same with other jars in the place of {@code lib/*}, given as a class path. */
    public static List<String> onJars(String jars, List<String> options, Class<?> main, String... arguments) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        // Most of these JVMs are gone before compiling would pay off.
        command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:CompileThresholdScaling=4"));
        command.addAll(List.of("-XX:+UseSerialGC", "-XX:-UsePerfData", "--enable-native-access=ALL-UNNAMED"));
        if (Runtime.version().feature() >= 23) {
            command.add("--sun-misc-unsafe-memory-access=allow");
        }
        command.addAll(Run.jvmOptions());
        command.addAll(options);
        command.addAll(List.of("-cp", jars + ":" + Run.staged("classes"), main.getName()));
        command.addAll(List.of(arguments));
        return command;
    }

    /** Returns a command as a line for a shell. No word may hold a single quote. */
    public static String line(List<String> command) {
        return "'" + String.join("' '", command) + "'";
    }
}
