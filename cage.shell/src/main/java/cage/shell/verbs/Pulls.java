package cage.shell.verbs;

import cage.api.Image;
import cage.api.ImageReference;
import cage.api.ImageStore;
import cage.api.PullPolicy;
import cage.api.SandboxPolicy;
import cage.shell.VerbCaller;
import cage.shell.terminal.PullDisplay;
import java.io.Closeable;
import java.io.IOException;

/** Pulls that the caller can watch and stop. A launcher's own pull is silent, and a signal waits for the launch. */
final class Pulls {
    private Pulls() {}

    static Image attend(ImageReference reference, PullPolicy when, VerbCaller caller)
            throws IOException, InterruptedException {
        ImageStore store = caller.services().images();
        Image image;
        try (Closeable signals = caller.interruptOnSignal();
                PullDisplay display = PullDisplay.open(reference, caller)) {
            image = store.pull(reference, when, display);
        } catch (IOException e) {
            endIfInterrupted();
            throw e;
        }
        endIfInterrupted();
        return image;
    }

    /** Gets the image of a policy ready, which the launcher has judged. */
    static void ahead(SandboxPolicy judged, VerbCaller caller) throws IOException, InterruptedException {
        ImageReference reference = judged.image().orElse(null);
        if (reference != null
                && (reference.path().isPresent()
                        || asksRegistry(caller.services().images(), reference, judged.pull()))) {
            attend(reference, judged.pull(), caller);
        }
    }

    /** Returns the policy to launch after that, for which no registry is asked again. */
    static SandboxPolicy withoutAnother(SandboxPolicy policy) {
        return policy.pull().equals(PullPolicy.ALWAYS)
                ? policy.toBuilder().pull(PullPolicy.MISSING).build()
                : policy;
    }

    private static boolean asksRegistry(ImageStore store, ImageReference reference, PullPolicy when)
            throws InterruptedException {
        if (!when.equals(PullPolicy.MISSING)) {
            return when.equals(PullPolicy.ALWAYS);
        }
        try {
            store.pull(reference, PullPolicy.NEVER, progress -> {});
            return false;
        } catch (IOException lacking) {
            endIfInterrupted();
            return true;
        }
    }

    private static void endIfInterrupted() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }
}
