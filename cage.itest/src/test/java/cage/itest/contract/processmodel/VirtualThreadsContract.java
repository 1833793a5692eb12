package cage.itest.contract.processmodel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.itest.harness.ChildJvm;
import cage.itest.model.ModelBase;
import java.util.List;
import org.junit.Before;
import org.junit.Test;

/** No call holds the carrier of a virtual thread. With a single carrier, one that did would never be released. */
public class VirtualThreadsContract extends ModelBase {
    @Before
    public void needsVirtualThreads() {
        assumeTrue("virtual threads need JDK 21", Runtime.version().feature() >= 21);
    }

    @Test
    public void readersEndWhenOtherThreadsCloseStdin() throws Exception {
        assertThat(onOneCarrier("read")).isEqualTo("[line, fed]");
    }

    @Test
    public void writersEndWhenOtherThreadsRead() throws Exception {
        assertThat(onOneCarrier("write")).isEqualTo("[fed, 3145728]");
    }

    @Test
    public void writersFailWhenOtherThreadsKill() throws Exception {
        assertThat(onOneCarrier("fail")).isEqualTo("[IOException, 137]");
    }

    @Test
    public void waitsEndWhenOtherThreadsCloseStdin() throws Exception {
        assertThat(onOneCarrier("wait")).isEqualTo("[0, fed]");
    }

    @Test
    public void inputForAStoppedInitArrivesWhenOtherThreadsContinueIt() throws Exception {
        assertThat(onOneCarrier("exec")).isEqualTo("[3145728, 0]");
    }

    @Test
    public void launchesAndPoolsEndWhileTheBackendStarts() throws Exception {
        assertThat(onOneCarrier("crowd")).isEqualTo("[ran]");
    }

    private String onOneCarrier(String scenario) throws Exception {
        List<String> options =
                List.of("-Djdk.virtualThreadScheduler.parallelism=1", "-Djdk.virtualThreadScheduler.maxPoolSize=1");
        ProcessBuilder jvm = new ProcessBuilder(ChildJvm.command(options, VirtualThreadCaller.class, scenario));
        return spawn(jvm.redirectError(ProcessBuilder.Redirect.INHERIT))
                .inputReader()
                .readLine();
    }
}
