package cage.itest.contract.streams;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.model.BlockedRead;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.Test;

/** Closing a stream ends a read of it that is under way, although a program still holds the pipe. */
public class ClosedStreamsContract extends ModelBase {
    @Test
    public void whenTheStreamIsClosed() throws Exception {
        SandboxPool pool = closing(launcher.prepare(DEFAULTS, 1));
        List<SandboxProcess> cats = new ArrayList<>(List.of(closing(pool.start(Command.of("cat")))));
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            cats.add(start(policy, Command.builder("cat")));
        }
        for (SandboxProcess cat : cats) {
            Future<Integer> read = BlockedRead.of(cat.getInputStream());

            cat.getInputStream().close();

            assertEndsAsClosed(read);
            assertThat(cat.isAlive()).isTrue();
            cat.getOutputStream().write('x');
            cat.getOutputStream().close();
            assertThat(cat.await().signal()).as("SIGPIPE").hasValue(13);
        }
    }

    @Test
    public void whenTheSandboxIsDetached() throws Exception {
        SandboxProcess process = start(DEFAULTS, Command.builder("sleep", "99"));
        HostProcess init = killedAfterwards(HostProcess.of(process));
        Future<Integer> out = BlockedRead.of(process.getInputStream());
        Future<Integer> err = BlockedRead.of(process.getErrorStream());

        process.detach();

        assertEndsAsClosed(out);
        assertEndsAsClosed(err);
        assertThat(init.isAlive()).isTrue();
    }

    @Test
    @NeedsNamespaces("Landlock isolation refuses pidNamespace(false)")
    public void whenAProcessOutlivesASandboxWithoutAPidNamespace() throws Exception {
        SandboxProcess process = start(NO_PID_NAMESPACE, sh("setsid sleep 99 & cat"));
        HostProcess survivor =
                killedAfterwards(awaitNamed(HostProcess.of(process), "sleep", 1).get(0));
        Future<Integer> read = BlockedRead.of(process.getInputStream());

        process.close();

        assertEndsAsClosed(read);
        assertThat(survivor.isAlive()).isTrue();
    }

    @Test
    public void aReadOfASandboxThatIsKilledReachesTheEnd() throws Exception {
        for (int round = 0; round < 10; round++) {
            SandboxProcess cat = start(DEFAULTS, Command.builder("cat"));
            Future<Integer> read = BlockedRead.of(cat.getInputStream());

            cat.close();

            assertThat(read.get()).isEqualTo(-1);
        }
    }

    private static void assertEndsAsClosed(Future<Integer> read) throws Exception {
        eventually(() -> assertThat(read).isDone());
        assertThatThrownBy(read::get).cause().isInstanceOf(IOException.class).hasMessage("Stream closed");
    }
}
