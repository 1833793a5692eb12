package cage.itest.contract.processmodel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.SandboxDetachedException;
import cage.api.SandboxProcess;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.Test;

/** An untied sandbox runs to its end, supervised, without its handle or its JVM. */
public class LettingGoContract extends ModelBase {
    /** Notes that stdin ended and how a write to stdout fared, and leaves a process for the init to end. */
    private static final String WORK =
            "cat; while ! test -e go; do sleep 0.02; done; yes; echo $? >status; sleep 9999 & echo finished";

    @Test
    public void aDetachedSandboxRunsToItsEndEvenIfItWasTied() throws Exception {
        SandboxProcess process = start(sharingScratch().stopWithCaller(true).build(), sh(WORK));
        HostProcess init = killedAfterwards(HostProcess.of(process));

        process.detach();

        assertThatThrownBy(process::await).isInstanceOf(SandboxDetachedException.class);
        assertThatThrownBy(process::kill).isInstanceOf(SandboxDetachedException.class);
        process.close();
        assertRunsToItsEnd(init);
    }

    @Test
    public void aSandboxRunsToItsEndAfterItsHandleIsCollected() throws Exception {
        List<SandboxProcess> handle =
                new ArrayList<>(List.of(launcher.start(sharingScratch().build(), sh(WORK).build())));
        HostProcess init = killedAfterwards(HostProcess.of(handle.get(0)));
        HostProcess reader = awaitNamed(init, "cat", 1).get(0);

        handle.clear();

        eventually(() -> {
            System.gc();
            assertThat(reader.isAlive()).isFalse();
        });

        assertRunsToItsEnd(init);
    }

    @Test
    public void aSandboxRunsToItsEndAfterTheJvmIsKilled() throws Exception {
        Caller caller = caller();
        HostProcess init = caller.start(sharingScratchOptions(), WORK);
        HostProcess writer = caller.start(
                sharingScratchOptions() + " stdout=" + scratch.resolve("log"),
                "while ! test -e go; do sleep 0.02; done; echo written");
        HostProcess timed = caller.start("timeout=PT1S", "sleep 99");

        caller.jvm().signal("KILL");
        caller.process().waitFor();

        assertRunsToItsEnd(init);
        awaitEnd(writer, timed);
        assertThat(scratch.resolve("log")).hasContent("written");
    }

    private void assertRunsToItsEnd(HostProcess init) throws Exception {
        Files.createFile(scratch.resolve("go"));

        awaitEnd(init);
        assertThat(scratch.resolve("status")).as("128 + SIGPIPE").hasContent("141");
    }
}
