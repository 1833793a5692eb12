package cage.bench.measure;

import cage.api.Command;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.bench.measure.Session.Scale;
import cage.bench.support.Processes;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.FutureTask;

/** Measures of whole jobs: a stream, a compiler, and the command line. */
final class Jobs {
    static final List<String> GCC = List.of("gcc", "-O2", "-pipe", "-o", "job", "job.c");

    private static final int MIB = 1 << 20;
    private static final int CHUNK = 64 << 10;
    private static final int FUNCTIONS = 50;

    private Jobs() {}

    static void stream(Session session) throws Exception {
        long bytes = (session.quick() ? 128L : 1024L) * MIB;
        Race race =
                new Race().add(Session.BARE, samples -> samples.add(pump(new ProcessBuilder("cat").start(), bytes)));
        for (SandboxLauncher launcher : session.launchers()) {
            race.add(
                    Session.nameOf(launcher),
                    samples -> samples.add(pump(launcher.start(SandboxPolicy.defaults(), Command.of("cat")), bytes)));
        }
        session.report("stream", Scale.BYTES, race.run(session.seconds(9)));
    }

    static void compile(Session session) throws Exception {
        Path folder = Files.createTempDirectory(session.scratch(), "compile");
        Files.writeString(folder.resolve("job.c"), source());
        ProcessBuilder outside = new ProcessBuilder(GCC).directory(folder.toFile());
        SandboxPolicy policy = SandboxPolicy.builder()
                .writable(folder, "/job")
                .directory("/job")
                .build();
        Race race = new Race().timing("outside", () -> Processes.finish(outside.start()));
        for (SandboxLauncher launcher : session.launchers()) {
            race.timing(Session.nameOf(launcher), () -> Processes.finish(launcher.start(policy, Command.of(GCC))));
        }
        session.report("compile", Scale.TIME, race.run(session.seconds(35)));
    }

    static void commandLine(Session session) throws Exception {
        Map<String, Path> distributions = new TreeMap<>(Map.of("", session.unpacked()));
        if (!session.quick()) {
            distributions.put(", primed", session.primed());
        }
        String jar = Path.of(Hello.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI())
                .toString();
        Race race = new Race().timing("hello world", () -> run(Processes.JAVA, "-cp", jar, Hello.class.getName()));
        for (SandboxLauncher launcher : session.launchers()) {
            String name = Session.nameOf(launcher);
            distributions.forEach((suffix, folder) -> race.timing(
                    name + suffix, () -> run(folder + "/bin/cage", "run", "--backend", name, "--", "true")));
        }
        session.report("cli", Scale.TIME, race.run(session.seconds(20)));
    }

    private static void run(String... command) throws IOException, InterruptedException {
        Processes.finish(new ProcessBuilder(command).start());
    }

    /** Writes on one thread and reads on another. Returns MiB a second. */
    private static double pump(Process cat, long bytes) throws Exception {
        FutureTask<Boolean> writer = new FutureTask<>(() -> {
            try (OutputStream in = cat.getOutputStream()) {
                byte[] chunk = new byte[CHUNK];
                for (long sent = 0; sent < bytes; sent += CHUNK) {
                    in.write(chunk);
                }
            }
            return true;
        });
        double millis = Race.millis(() -> {
            new Thread(writer, "writer").start();
            InputStream out = cat.getInputStream();
            byte[] chunk = new byte[CHUNK];
            long received = 0;
            for (int count = out.read(chunk); count >= 0; count = out.read(chunk)) {
                received += count;
            }
            writer.get();
            if (received != bytes) {
                throw new IOException("sent " + bytes + " bytes and received " + received);
            }
        });
        Processes.finish(cat);
        return 1000 * (double) bytes / MIB / millis;
    }

    static String source() {
        StringBuilder source = new StringBuilder("#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n");
        for (int i = 0; i < FUNCTIONS; i++) {
            source.append("""
                    long f%d(const char *text) {
                        long sum = 0;
                        for (size_t i = 0; i < strlen(text); i++)
                            for (int j = 0; j < text[i]; j++)
                                sum += j %% 3 ? sum * %d + j : printf("%%ld", sum ^ atol(text + i));
                        return sum;
                    }
                    """.formatted(i, i + 2));
        }
        return source.append("int main(void) { return 0; }\n").toString();
    }
}
