package cage.bench.soak;

import cage.api.Cage;
import cage.api.Command;
import cage.api.RunResult;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.bench.support.Action;
import cage.bench.support.ImageLayout;
import cage.bench.support.Processes;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/** The soak's use of an image, which all threads launch from, prune and so unpack again. */
final class ImageScenarios {
    private static final int LAUNCHES_FOR_A_PRUNE = 4;

    private ImageScenarios() {}

    static Map<String, Action> all(SandboxLauncher launcher) throws IOException, InterruptedException {
        if (Processes.underLandlock()) {
            return Map.of();
        }
        ImageLayout layout = ImageLayout.create(Path.of("").toAbsolutePath()).addLayer(ImageLayout.TRUE);
        return Map.of("prune an image in use", () -> pruneInUse(launcher, layout));
    }

    private static void pruneInUse(SandboxLauncher launcher, ImageLayout layout) throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder()
                .image(layout.reference())
                .writableRoot(ThreadLocalRandom.current().nextBoolean())
                .stopWithCaller(true)
                .build();
        try (SandboxProcess sandbox = launcher.open(policy)) {
            sometimesPrune();
            RunResult result = sandbox.run(Command.of(Processes.TRUE));
            Findings.expect(result.outcome().succeeded(), result.outcome());
        }
        sometimesPrune();
    }

    private static void sometimesPrune() throws IOException {
        if (ThreadLocalRandom.current().nextInt(LAUNCHES_FOR_A_PRUNE) == 0) {
            Cage.imageStore().prune(image -> true);
        }
    }
}
