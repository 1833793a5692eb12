package cage.shell.verbs;

import cage.api.Image;
import cage.api.ImageReference;
import cage.api.ImageStore;
import cage.api.Isolation;
import cage.api.PullPolicy;
import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.SandboxUnavailableException;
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

    /** Gets a policy's image ready, and returns the policy to launch, for which no registry is asked again. */
    static SandboxPolicy ahead(SandboxPolicy policy, SandboxLauncher launcher, VerbCaller caller)
            throws IOException, InterruptedException {
        ImageReference reference = policy.image().orElse(null);
        if (reference == null || policy.isolation().orElse(Isolation.auto()).equals(Isolation.landlock())) {
            return policy;
        }
        ImageStore store = caller.services().images();
        boolean local = reference.path().isPresent();
        if (!local && !asksRegistry(store, reference, policy.pull())) {
            return policy;
        }
        boolean familiar = local
                && store.list().stream().anyMatch(image -> image.references().contains(reference));
        if (!familiar && getsLandlock(policy, launcher)) {
            return policy; // The launcher refuses it, and has the words for that.
        }
        attend(reference, policy.pull(), caller);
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

    /**
     * Opens an empty sandbox, since only the launcher knows its default isolation and what this host allows.
     *
     * @throws SandboxUnavailableException if the host would refuse the real one too
     */
    private static boolean getsLandlock(SandboxPolicy policy, SandboxLauncher launcher)
            throws SandboxUnavailableException, InterruptedException {
        SandboxPolicy.Builder empty =
                SandboxPolicy.builder().mountProc(policy.mountProc()).pidNamespace(policy.pidNamespace());
        policy.isolation().ifPresent(empty::isolation);
        policy.hostUser().ifPresent(user -> empty.hostUser(user.uid(), user.gid()));
        try (SandboxProcess trial = launcher.open(empty.build())) {
            trial.kill();
            return trial.await().isolation().equals(Isolation.landlock());
        } catch (SandboxUnavailableException e) {
            throw e;
        } catch (SandboxException e) {
            return false; // It may be the fault of the default root, which the real one does without.
        }
    }

    private static void endIfInterrupted() throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }
}
