package cage.shell.verbs;

import cage.api.SandboxException;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.shell.VerbCaller;
import cage.shell.terminal.UnpackProgress;
import java.io.IOException;

/** A launch whose policy the launcher has judged. A command acts on no policy before it has one. */
final class JudgedLaunch {
    /** The call that launches. */
    interface Call<T> {
        T with(SandboxPolicy policy) throws IOException, InterruptedException;
    }

    private final SandboxPolicy toLaunch;
    private final SandboxPolicy inForce;

    private JudgedLaunch(SandboxPolicy toLaunch, SandboxPolicy inForce) {
        this.toLaunch = toLaunch;
        this.inForce = inForce;
    }

    /**
     * Has a policy judged, and then unpacks or pulls its root where the caller can watch. Nothing is done for one that
     * is refused. The launch is left to say so, since listeners, meters and the log hear only of launches.
     */
    static JudgedLaunch prepare(SandboxLauncher launcher, SandboxPolicy asked, VerbCaller caller)
            throws IOException, InterruptedException {
        SandboxPolicy inForce;
        try {
            // A check tries a sandbox out, which a plain run need not pay for.
            boolean plain = asked.image().isEmpty()
                    && asked.rootfs().isEmpty()
                    && launcher.ceilings().isEmpty();
            inForce = plain ? asked : launcher.check(asked);
        } catch (SandboxException refused) {
            return new JudgedLaunch(asked, asked);
        }
        UnpackProgress.show(inForce, caller);
        Pulls.ahead(inForce, caller);
        // The launch gets no defaults from here, since the ceiling may have others by then.
        return new JudgedLaunch(Pulls.withoutAnother(asked), inForce);
    }

    /** Returns the policy with the defaults of any ceiling, which is the one that messages speak of. */
    SandboxPolicy inForce() {
        return inForce;
    }

    /** Launches. An interrupt that ends the wait for a turn is no failure to report. */
    <T> T launch(Call<T> call) throws IOException, InterruptedException {
        try {
            return call.with(toLaunch);
        } catch (SandboxException e) {
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            throw e;
        }
    }
}
