package cage.bench.support;

import cage.api.Command;
import cage.api.Redirect;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;

/** Resources that are closed together. */
public final class Held implements Closeable {
    private final Deque<Closeable> resources = new ArrayDeque<>();

    public <T extends Closeable> T add(T resource) {
        resources.push(resource);
        return resource;
    }

    /** Starts sandboxes that sleep, and that end with this JVM at the latest. */
    public void addSleepers(SandboxLauncher launcher, int count) throws IOException {
        for (int i = 0; i < count; i++) {
            add(sleeper(launcher));
        }
    }

    public static SandboxProcess sleeper(SandboxLauncher launcher) throws IOException {
        Command sleep = Command.builder("sleep", "3600")
                .stdin(Redirect.discard())
                .stdout(Redirect.discard())
                .stderr(Redirect.discard())
                .build();
        return launcher.start(SandboxPolicy.builder().stopWithCaller(true).build(), sleep);
    }

    @Override
    public void close() throws IOException {
        for (Closeable resource : resources) {
            if (resource instanceof SandboxProcess sandbox) {
                sandbox.kill(); // so that they end side by side
            }
        }
        while (!resources.isEmpty()) {
            resources.pop().close();
        }
    }
}
