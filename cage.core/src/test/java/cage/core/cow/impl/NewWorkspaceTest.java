package cage.core.cow.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Mount;
import cage.api.SandboxPolicy;
import cage.core.cow.store.impl.RootBase;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A workspace has its name a moment before the launch that makes it lets go of it, and no holder yet. */
@Timeout(120)
class NewWorkspaceTest extends OverlayFixture {
    @Test
    void anotherLaunchWaitsForTheMaker() throws Exception {
        List<Mount> folders =
                SandboxPolicy.builder().copyOnWrite(host, "/w").build().mounts();
        Tenancy.Terms terms =
                new Tenancy.Terms(NAME, "second", true, folders, RootBase.NONE, List.of(), Long.MAX_VALUE);

        Path taken = whileItIsMade(() -> {
            try (Tenancy tenancy = Tenancy.begin(terms)) {
                return tenancy.folder();
            }
        });

        assertThat(taken).isEqualTo(home.resolve("kept-" + NAME));
    }

    @Test
    void soDoesAReader() throws Exception {
        assertThat(whileItIsMade(() -> list(store.open(NAME)))).isEmpty();
    }

    private <T> T whileItIsMade(Callable<T> call) throws Exception {
        FutureTask<T> result = new FutureTask<>(call);
        Thread caller = new Thread(result);
        try (Layers maker = create()) {
            assertThat(maker.keepAsWorkspace(NAME, List.of(), Long.MAX_VALUE)).isTrue();
            caller.start();
            while (caller.isAlive() && caller.getState() != Thread.State.TIMED_WAITING) {
                Thread.sleep(1);
            }
        }
        return result.get();
    }
}
