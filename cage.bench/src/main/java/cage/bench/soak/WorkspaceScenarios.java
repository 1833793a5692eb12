package cage.bench.soak;

import cage.api.Cage;
import cage.api.Changes;
import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.bench.support.Action;
import cage.bench.support.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/** The soak's uses of workspaces. Each thread has one name, which must be free as soon as a wait has returned. */
final class WorkspaceScenarios {
    private final SandboxLauncher launcher;
    private final Path folder;

    WorkspaceScenarios(SandboxLauncher launcher) throws IOException {
        this.launcher = launcher;
        folder = Files.createDirectories(Path.of("checkout").toAbsolutePath());
    }

    Map<String, Action> all() {
        return Processes.underLandlock() ? Map.of() : Map.of("roll back a killed step", this::rollBackAKilledStep);
    }

    /** The rollback meets a sandbox that runs or one that has ended, and the next sandbox must find the checkpoint. */
    private void rollBackAKilledStep() throws Exception {
        String name = "soak-" + Thread.currentThread().getName();
        String text = Long.toString(ThreadLocalRandom.current().nextLong(Long.MAX_VALUE));
        SandboxPolicy policy = SandboxPolicy.builder()
                .copyOnWrite(folder, "/w")
                .directory("/w")
                .keepChanges(name)
                .stopWithCaller(true)
                .build();
        try (SandboxProcess sandbox = launcher.open(policy);
                Changes changes = sandbox.changes().orElseThrow()) {
            sandbox.run(Command.of("sh", "-c", "echo " + text + " >good"));
            changes.checkpoint("good");
            try (SandboxProcess step =
                    sandbox.exec(Command.of("sh", "-c", "while :; do echo bad >>good; echo bad >bad; done"))) {
                Scenarios.pause(10);
                changes.list();
                (ThreadLocalRandom.current().nextBoolean() ? step : sandbox).kill();
                step.await();
            }
            changes.rollback("good");
        }
        try (Changes changes = Cage.changeStore().open(name)) {
            RunResult next = launcher.run(policy, Command.of("sh", "-c", "cat *"));
            changes.discard();
            Findings.expect(next.stdoutText().equals(text + "\n"), next.stdoutText());
        }
    }
}
