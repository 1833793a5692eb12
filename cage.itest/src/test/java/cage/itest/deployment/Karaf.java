package cage.itest.deployment;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.model.HostProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Karaf as Apache ships it, without SSH, JMX, a shutdown port and remote repositories, driven through its console. */
final class Karaf implements AutoCloseable {
    private static final Path DOWNLOADS = Path.of("target/karaf").toAbsolutePath();
    private static final Pattern BUNDLE =
            Pattern.compile("mvn:([^/<]+)/([^/<]+)/([^/<$]+)(?:/jar/([^/<]+))?(?:\\$[^<]*)?</bundle>");
    private static final Pattern ESCAPES = Pattern.compile("\033(\\[[0-9;?]*[@-~]|[=>])|\r");
    private static final Pattern PROMPTS = Pattern.compile("karaf@root\\(\\)> *");

    /** Karaf would download what its feature scr has for JMX, the web console and bundle:diag, and install none of it. */
    private static final String WITHOUT_SCR_ADD_ONS = """
            <featuresProcessing xmlns="http://karaf.apache.org/xmlns/features-processing/v1.0.0">
              <blacklistedBundles>
                <bundle>mvn:org.apache.karaf.scr/*</bundle>
                <bundle>mvn:org.apache.felix/org.apache.felix.inventory</bundle>
                <bundle>mvn:org.apache.felix/org.apache.felix.webconsole.plugins.ds</bundle>
              </blacklistedBundles>
            </featuresProcessing>
            """;

    private final Path home;
    private final Path console;
    private final Process process;
    private int typed;

    /** Unpacks and starts one, whose own repository has what a features file needs of the given jars. */
    Karaf(Path home, Path features, List<Path> jars) throws IOException, InterruptedException {
        this.home = home;
        console = home.resolve("console.txt");
        Process tar = new ProcessBuilder(
                        "sh", "-c", "tar xzf \"$0\"/apache-karaf-*.tar.gz --strip-components=1", DOWNLOADS.toString())
                .directory(home.toFile())
                .start();
        assertThat(tar.waitFor()).as("unpacking Karaf").isZero();
        stock(features, jars);
        try (Stream<Path> files = Files.walk(home.resolve("system/org/apache/karaf/features/standard"))) {
            stock(
                    files.filter(file -> file.toString().endsWith("-features.xml"))
                            .findAny()
                            .orElseThrow(),
                    Build.jarsIn(DOWNLOADS));
        }
        set("org.apache.karaf.features.cfg", "featuresBoot = framework, system, feature, shell, config, deployer");
        set(
                "org.ops4j.pax.url.mvn.cfg",
                "org.ops4j.pax.url.mvn.repositories = " + home.resolve("none").toUri() + "@id=none");
        set("org.ops4j.pax.url.mvn.cfg", "org.ops4j.pax.url.mvn.localRepository = " + home.resolve("local"));
        set("org.ops4j.pax.url.mvn.cfg", "org.ops4j.pax.url.mvn.offline = true");
        Files.writeString(home.resolve("etc/org.apache.karaf.features.xml"), WITHOUT_SCR_ADD_ONS);
        set("custom.properties", "karaf.shutdown.port = -1");
        set("custom.properties", "karaf.delay.console = true");

        ProcessBuilder builder = new ProcessBuilder(home.resolve("bin/karaf").toString())
                .redirectErrorStream(true)
                .redirectOutput(console.toFile());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().put("KARAF_EXEC", "exec");
        builder.environment().put("XDG_CACHE_HOME", home.resolve("cache").toString());
        builder.environment().put("JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.home=" + home);
        process = builder.start();
    }

    /** Types a line, and returns what the console shows until it is done. */
    String execute(String line) throws IOException, InterruptedException {
        // During start-up, Karaf takes a line's end as the wish to open a shell that is not ready.
        awaitShown("to shutdown Karaf.");
        int start = shown().length();
        String mark = "done-" + ++typed + ".";
        // The quotes keep the console's echo of the line from looking like its output.
        process.getOutputStream().write((line + "\necho 'do'" + mark.substring(2) + "\n").getBytes(UTF_8));
        process.getOutputStream().flush();
        awaitShown(mark);
        return shown().substring(start);
    }

    /** Repeats a line until its output has the text, for a minute at most. */
    void await(String line, String text) throws IOException, InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        String output = execute(line);
        while (!output.contains(text) && System.nanoTime() - deadline < 0) {
            Thread.sleep(200);
            output = execute(line);
        }
        assertThat(output).as("%s, with the log%n%s", line, log()).contains(text);
    }

    /** Sends Karaf's JVM a diagnostic command. */
    void jcmd(String... words) throws IOException, InterruptedException {
        ProcessBuilder jcmd = new ProcessBuilder(System.getProperty("java.home") + "/bin/jcmd", "" + process.pid());
        jcmd.command().addAll(List.of(words));
        Build.outputOf(jcmd, home);
    }

    String log() throws IOException {
        return Files.readString(home.resolve("data/log/karaf.log"));
    }

    /** Karaf's TCP and UDP sockets, as lines of the kernel's tables. */
    List<String> networkSockets() throws IOException {
        List<String> descriptors = HostProcess.of(process).descriptors();
        List<String> sockets = new ArrayList<>();
        for (String table : List.of("tcp", "tcp6", "udp", "udp6")) {
            HostProcess.of(process)
                    .file("net/" + table)
                    .lines()
                    .filter(row -> descriptors.contains("socket:[" + row.strip().split(" +")[9] + "]"))
                    .forEach(sockets::add);
        }
        return sockets;
    }

    @Override
    public void close() {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        process.destroyForcibly().onExit().join();
    }

    private void awaitShown(String text) throws IOException, InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(2);
        while (!shown().contains(text) && process.isAlive() && System.nanoTime() - deadline < 0) {
            Thread.sleep(20);
        }
        assertThat(shown()).as("Karaf's console").contains(text);
    }

    private void stock(Path features, List<Path> jars) throws IOException {
        for (Matcher url = BUNDLE.matcher(Files.readString(features)); url.find(); ) {
            Path folder = home.resolve(Path.of("system", url.group(1).replace('.', '/'), url.group(2), url.group(3)));
            String classifier = url.group(4) == null ? "" : "-" + url.group(4);
            Path target = folder.resolve(url.group(2) + "-" + url.group(3) + classifier + ".jar");
            for (Path jar : jars) {
                if (jar.getFileName().equals(target.getFileName()) && Files.notExists(target)) {
                    Files.createDirectories(folder);
                    Files.copy(jar, target);
                }
            }
        }
    }

    /** The last value of a key counts. */
    private void set(String file, String setting) throws IOException {
        Files.writeString(home.resolve("etc").resolve(file), "\n" + setting + "\n", StandardOpenOption.APPEND);
    }

    /** The console's text without its colours and prompts. */
    private String shown() throws IOException {
        String text = new String(Files.readAllBytes(console), UTF_8);
        return PROMPTS.matcher(ESCAPES.matcher(text).replaceAll("")).replaceAll("");
    }
}
