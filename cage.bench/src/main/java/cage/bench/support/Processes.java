package cage.bench.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Command;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Starts, ends and looks at processes in the same way, whoever launched them. */
public final class Processes {
    public static final String TRUE = "/bin/true";
    public static final String JAVA = System.getProperty("java.home") + "/bin/java";

    private static final Command TRUE_COMMAND = Command.of(TRUE);

    private Processes() {}

    /** Launches /bin/true under the default policy and waits for it. */
    public static void launchTrue(SandboxLauncher launcher) throws IOException, InterruptedException {
        finish(launcher.start(SandboxPolicy.defaults(), TRUE_COMMAND));
    }

    /** Waits, and releases the streams. A failure must never be timed as if it were a fast success. */
    public static void finish(Process process) throws IOException, InterruptedException {
        try (OutputStream in = process.getOutputStream();
                InputStream out = process.getInputStream();
                InputStream err = process.getErrorStream()) {
            int status = process.waitFor();
            if (status != 0) {
                throw new IOException("exit status " + status + ": " + new String(err.readAllBytes(), UTF_8));
            }
        }
        if (process instanceof SandboxProcess sandbox) {
            sandbox.close();
        }
    }

    /** A JVM with this one's class path and isolation. */
    public static ProcessBuilder java(String... arguments) {
        List<String> words = new ArrayList<>(List.of(
                JAVA,
                "-Dslf4j.internal.verbosity=ERROR",
                "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"),
                "-cp",
                System.getProperty("java.class.path")));
        for (String key : List.of("cage.isolation", "cage.system.dir")) {
            if (System.getProperty(key) != null) {
                words.add("-D" + key + "=" + System.getProperty(key));
            }
        }
        words.addAll(List.of(arguments));
        return new ProcessBuilder(words).redirectError(ProcessBuilder.Redirect.INHERIT);
    }

    /** Whether a policy that names no isolation gets landlock in this JVM. */
    public static boolean underLandlock() {
        return "landlock".equals(System.getProperty("cage.isolation"));
    }

    public static int uid() throws IOException {
        return (int) figure(ProcessHandle.current().pid(), "status", "Uid");
    }

    /** Reads the first number of a line such as "Pss: 12 kB" from a file in /proc/PID. */
    public static long figure(long pid, String file, String key) throws IOException {
        Path path = Path.of("/proc/" + pid, file);
        Matcher line = Pattern.compile("(?m)^" + key + ":\\s+(\\d+)").matcher(Files.readString(path));
        if (!line.find()) {
            throw new IOException(path + " has no " + key);
        }
        return Long.parseLong(line.group(1));
    }
}
