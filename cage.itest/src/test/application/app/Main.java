package app;

import cage.api.Cage;
import cage.api.Command;
import cage.api.CommandNotFoundException;
import cage.api.Outcome;
import cage.api.SandboxEvent;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxListener;
import cage.api.SandboxPolicy;
import cage.metrics.SandboxMetrics;
import cage.profile.Profiles;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.StringReader;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/** On each backend, runs one command and fails to run another. Then prints what a listener and the meters have of that, and runs an image. */
public final class Main {
    private static final BlockingQueue<String> HEARD = new LinkedBlockingQueue<>();
    private static volatile CompletableFuture<Void> launchesAreOver;

    private Main() {}

    public static void main(String[] args) throws Exception {
        MeterRegistry registry = new SimpleMeterRegistry();
        try (SandboxMetrics metrics = new SandboxMetrics()) {
            metrics.bindTo(registry);
            run(registry);
        }
    }

    public static void run(MeterRegistry registry) throws Exception {
        SandboxPolicy policy = Profiles.read(new StringReader("env.WORD = 'pid'"));
        for (SandboxLauncher launcher : Cage.launchers()) {
            launchesAreOver = new CompletableFuture<>();
            System.out.print(launcher.run(policy, Command.of("sh", "-c", "echo $WORD $$"))
                    .stdoutText());
            try {
                launcher.run(policy, Command.of("missing"));
            } catch (CommandNotFoundException e) {
                launchesAreOver.complete(null);
            }
            System.out.println(HEARD.take() + ", " + HEARD.take() + ", " + HEARD.take());
        }
        Metered.printOnceBothHaveFailed(registry);
        SandboxPolicy image =
                SandboxPolicy.builder().image(System.getProperty("app.image")).build();
        System.out.print(Cage.launcher().run(image, Command.entrypoint()).stdoutText());
        Filtered.main("secret", "own gateway");
    }

    public static final class Throwing implements SandboxListener {
        @Override
        public void started(SandboxEvent event) {
            throw new IllegalStateException("a listener's exception");
        }
    }

    public static final class Stuck implements SandboxListener {
        @Override
        public void started(SandboxEvent event) {
            launchesAreOver.join();
        }
    }

    public static final class Journal implements SandboxListener {
        @Override
        public void started(SandboxEvent event) {
            HEARD.add("started on " + event.backend());
        }

        @Override
        public void ended(SandboxEvent event, Outcome outcome) {
            HEARD.add("ended with " + outcome.exitValue());
        }

        @Override
        public void failed(SandboxEvent event, SandboxException failure) {
            HEARD.add("failed");
        }
    }
}
