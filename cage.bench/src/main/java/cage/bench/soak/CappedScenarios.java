package cage.bench.soak;

import cage.api.CeilingException;
import cage.api.Command;
import cage.api.Network;
import cage.api.RunResult;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.bench.support.Action;
import cage.bench.support.Capped;
import cage.bench.support.Overlap;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Launches under a ceiling whose cap is below the number of threads, so that most of them queue. */
final class CappedScenarios implements Closeable {
    static final int CAP = 3;

    private static final Path FOLDER = Path.of("capped").toAbsolutePath();

    private final SandboxLauncher launcher;
    private final Overlap witness = new Overlap(FOLDER);
    private final Capped ceiling = new Capped(CAP, 100, FOLDER);
    private final Scenarios usual;

    CappedScenarios(SandboxLauncher launcher) throws IOException {
        this.launcher = launcher;
        usual = new Scenarios(launcher);
    }

    List<Map.Entry<String, Action>> all() {
        Map<String, Action> all = new LinkedHashMap<>(usual.thatEndInTime());
        all.put("witnessed", this::witnessed);
        all.put("refused", this::refused);
        return List.copyOf(all.entrySet());
    }

    /** The open sandbox of the usual scenarios has one of the places. */
    void expectTheCapHeld() throws IOException {
        Findings.expect(witness.highest() < CAP, witness.highest() + " at once beside the open sandbox");
    }

    @Override
    public void close() throws IOException {
        usual.close();
        ceiling.close();
    }

    private void witnessed() throws Exception {
        RunResult result = launcher.run(witness.policy(), witness.command(0.03, "done"));
        Findings.expect(result.stdoutText().equals("done"), result);
    }

    private void refused() throws Exception {
        try {
            SandboxPolicy past = SandboxPolicy.builder().network(Network.host()).build();
            Findings.expect(false, launcher.run(past, Command.of("true")));
        } catch (CeilingException e) {
            Findings.expect(e.key().equals(Optional.of("network")), e);
        }
    }
}
