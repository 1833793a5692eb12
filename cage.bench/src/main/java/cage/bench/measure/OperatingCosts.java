package cage.bench.measure;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.SandboxLauncher;
import cage.bench.measure.OperatedJvm.Policy;
import cage.bench.measure.Session.Scale;
import cage.bench.support.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/** What a ceiling and meters add to a launch. */
final class OperatingCosts {
    private record Case(String measure, Policy policy, String ceiling) {}

    private static final String CAPS = "max-sandboxes = 100\nqueue-size = 1000\n";
    private static final String LIMITS = CAPS + "memory = '256m'\ncpu-time = '10s'\ntotal-memory = '8g'\n";

    private OperatingCosts() {}

    static void measure(Session session) throws Exception {
        Path folder = Files.createDirectories(session.scratch().resolve("operated/data"));
        List<Case> cases = List.of(
                new Case("operated", Policy.DEFAULT, CAPS),
                new Case("operated, a bind", Policy.BIND, CAPS + "ro = ['" + folder.getParent() + "']\n"),
                new Case("operated, limits", Policy.LIMITS, LIMITS),
                new Case("operated, imposed limits", Policy.DEFAULT, LIMITS));
        for (SandboxLauncher launcher : session.launchers()) {
            String backend = Session.nameOf(launcher);
            Process plain = start(session, backend, folder, false);
            Process twin = start(session, backend, folder, false);
            Process operated = start(session, backend, folder, true);
            for (Case each : cases) {
                Path ceiling = Files.writeString(Files.createTempFile(session.scratch(), "", ".toml"), each.ceiling());
                String request = each.policy() + " " + ceiling + "\n";
                Race race = new Race()
                        .add(backend + ", plain", samples -> turn(plain, request, samples))
                        .add(backend + ", plain again", samples -> turn(twin, request, samples))
                        .add(backend, samples -> turn(operated, request, samples))
                        .warmUp(session.seconds(each.equals(cases.get(0)) ? 20 : 4));
                session.report(each.measure(), Scale.TIME, race.run(session.seconds(12)));
            }
            for (Process jvm : List.of(plain, twin, operated)) {
                jvm.getOutputStream().close();
                Processes.finish(jvm);
            }
        }
    }

    /** The last class path counts. */
    private static Process start(Session session, String backend, Path folder, boolean operated) throws IOException {
        String path =
                System.getProperty("java.class.path") + (operated ? ":" + session.unpacked() + "/lib/metrics/*" : "");
        return Processes.java(
                        "-cp",
                        path,
                        OperatedJvm.class.getName(),
                        backend,
                        folder.toString(),
                        Boolean.toString(operated))
                .start();
    }

    private static void turn(Process jvm, String request, Series samples) throws IOException {
        jvm.getOutputStream().write(request.getBytes(UTF_8));
        jvm.getOutputStream().flush();
        for (int i = 0; i < OperatedJvm.TURN; i++) {
            samples.add(Double.parseDouble(
                    Objects.requireNonNull(jvm.inputReader(UTF_8).readLine(), "the JVM ended")));
        }
    }
}
