package cage.bench.measure;

import cage.api.Change;
import cage.api.Changes;
import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.UUID;

/** A new workspace with a running sandbox. Each turn times one call, and then checks that it did its work. */
final class BusyWorkspace implements Closeable {
    private final SandboxProcess sandbox;
    private final Changes changes;
    private int checkpoints;

    BusyWorkspace(SandboxLauncher launcher, Checkout checkout) throws IOException {
        sandbox = launcher.open(newPolicy(checkout));
        changes = sandbox.changes().orElseThrow();
    }

    /** Returns the policy of a workspace that does not exist yet. */
    static SandboxPolicy newPolicy(Checkout checkout) {
        return SandboxPolicy.builder()
                .copyOnWrite(checkout.folder(), "/repo")
                .directory("/repo")
                .keepChanges("bench-" + UUID.randomUUID())
                .stopWithCaller(true)
                .build();
    }

    void step(String script) throws IOException, InterruptedException {
        RunResult result = sandbox.run(Command.of("sh", "-ec", script));
        if (!result.outcome().succeeded()) {
            throw new IOException(result.outcome() + ": " + result.stderrText());
        }
    }

    void timeList(Series samples) throws Exception {
        samples.add(Race.millis(() -> expect(Checkout.EDITED, changes.list())));
    }

    void timeCheckpoint(Series samples) throws Exception {
        step(Checkout.EDIT);
        samples.add(Race.millis(this::checkpoint));
        expect(0, changes.since(label()));
    }

    void timeFirstCheckpoint(Series samples) throws Exception {
        changes.discardCheckpoints();
        timeCheckpoint(samples);
    }

    void timeRollback(Series samples) throws Exception {
        step(Checkout.EDIT);
        expect(Checkout.EDITED, changes.since(label()));
        samples.add(Race.millis(() -> changes.rollback(label())));
        expect(0, changes.since(label()));
    }

    void checkpoint() throws IOException {
        checkpoints++;
        changes.checkpoint(label());
    }

    @Override
    public void close() throws IOException {
        sandbox.close();
        changes.discard();
    }

    private String label() {
        return "step " + checkpoints;
    }

    private static void expect(int count, List<Change> found) throws IOException {
        if (found.size() != count) {
            throw new IOException("expected " + count + " changes: " + found);
        }
    }
}
