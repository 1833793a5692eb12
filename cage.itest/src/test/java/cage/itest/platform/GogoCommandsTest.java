package cage.itest.platform;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.harness.PlatformBase;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import javax.inject.Inject;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Converter;
import org.junit.Before;
import org.junit.Test;
import org.osgi.framework.Bundle;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;

/** The commands in a Gogo session whose streams are not the JVM's, as over ssh. */
public class GogoCommandsTest extends PlatformBase {
    @Inject
    private CommandProcessor processor;

    @Inject
    private ConfigurationAdmin configurations;

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();
    private final InputStream keyboard = new ByteArrayInputStream("next line".getBytes(UTF_8));
    private final String name = uniqueName();
    private CommandSession session;

    @Before
    public void openSession() {
        session = closing(processor.createSession(keyboard, out, err));
        session.currentDir(scratch);
        closing(() -> session.execute("cage:kill " + name));
    }

    @Test
    public void wordsArriveAsTypedAndTheKeyboardIsLeftAlone() throws Exception {
        session.execute("cage:run sh -c 'cat; echo \"$@\"; echo err >&2' - 007 1.10 1e3 null a{b,c} żółw");

        assertThat(out.toString(UTF_8)).isEqualTo("007 1.10 1e3 null ab ac żółw\n");
        assertThat(err.toString(UTF_8)).isEqualTo("err\n");
        assertThat(keyboard).hasContent("next line");
    }

    @Test
    public void pipesAndRedirectionsCarryExactlyTheBytes() throws Exception {
        session.execute("cage:run seq 50000 | cage:run cat | cage:run wc -l");
        session.execute("f = { cage:run printf a }; f | cage:run od -An -c");
        session.execute("cage:run yes | cage:run head -n 1 > " + scratch.resolve("file"));

        assertThat(out.toString(UTF_8)).isEqualTo("50000\n   a\n");
        assertThat(Files.readString(scratch.resolve("file"))).isEqualTo("y\n");
        assertThat(err.toString(UTF_8)).isEmpty();
    }

    @Test
    public void aFurtherCommandTakesLimitsOfItsOwn() throws Exception {
        session.execute("cage:run --detach --name " + name + " sleep 60");

        assertThat(session.execute("(cage:exec --cpu-time 50ms " + name + " sh -c 'while :; do :; done') limit"))
                .isEqualTo("cpu-time");
        assertThat(session.execute("(cage:exec " + name + " true) exitCode")).isEqualTo(0);
    }

    @Test
    public void scriptsSeeStatusesAndDtos() throws Exception {
        session.execute("cage:run false || cage:run echo failed; cage:run false && cage:run echo passed");
        session.execute("cage:run --detach --name " + name + " sleep 60");

        assertThat(out.toString(UTF_8)).isEqualTo("failed\n");
        assertThat(session.execute("(cage:run sh -c 'exit 3') exitCode")).isEqualTo(3);
        assertThat(session.execute("(cage:exec " + name + " sh -c 'exit 4') exitCode"))
                .isEqualTo(4);
        assertThat(session.execute("(cage:inspect " + name + ") command")).isEqualTo(List.of("sleep", "60"));
        assertThat(session.format(session.execute("cage:ps"), Converter.INSPECT))
                .startsWith("NAME")
                .containsPattern(name + " +\\d+ +running");

        session.execute("cage:kill (cage:inspect " + name + "); cage:inspect " + name);
        assertThat(err.toString(UTF_8)).startsWith("cage: no sandbox is named " + name);
    }

    @Test
    public void statsAndWaitGiveDtos() throws Exception {
        session.execute("cage:run --detach --memory 64M --label %1$s=x --name %1$s sleep 60".formatted(name));

        assertThat(session.execute("((cage:stats --interval 100ms --label " + name + ") get 0) memoryLimitBytes"))
                .isEqualTo(64L << 20);
        assertThat(session.execute("(cage:wait --timeout 1ms " + name + ")")).isEqualTo("");
        session.execute("cage:kill --signal TERM (cage:ps --label " + name + "=x)");

        assertThat(session.execute("(cage:wait " + name + ") signal")).isEqualTo(15);
        assertThat(session.execute("(((cage:ps --all --label " + name + ") get 0) outcome) signal"))
                .isEqualTo(15);
    }

    @Test
    public void ctrlCStopsAForegroundRunAndTheSessionGoesOn() throws Exception {
        runUntilUp();

        session.foregroundJob().interrupt();

        eventually(() -> assertThat(out.toString(UTF_8)).isEqualTo("up\nsaved\n"));
        eventually(() -> assertThat(session.foregroundJob()).isNull());
        assertThat(session.execute("(cage:run true) exitCode")).isEqualTo(0);
    }

    @Test
    public void stoppingTheBundleEndsItsRunsAndThreads() throws Exception {
        Bundle shell = Stream.of(context.getBundles())
                .filter(bundle -> "cage.shell".equals(bundle.getSymbolicName()))
                .findFirst()
                .orElseThrow();
        closing(shell::start);
        FutureTask<Object> run = runUntilUp();

        shell.stop();

        run.get();
        assertThat(out.toString(UTF_8)).isEqualTo("up\nsaved\n");
        eventually(() -> assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("cage-shell")));
    }

    @Test
    public void useSelectsTheBackendOfTheNextLaunch() throws Exception {
        closing(() -> {
            session.execute("cage:backends --use helper");
            configurations.getConfiguration("cage", "?").delete();
        });

        session.execute("cage:backends --use jnr; cage:backends --use other");
        session.execute("cage:run --detach --idle --name " + name);

        assertThat(session.execute("(cage:inspect " + name + ") backend")).isEqualTo("jnr");
        Configuration stored = configurations.listConfigurations("(service.pid=cage)")[0];
        assertThat(stored.getProperties().get("backend")).isEqualTo("jnr");
        assertThat(err.toString(UTF_8)).contains("unknown backend \"other\"");
    }

    private FutureTask<Object> runUntilUp() throws InterruptedException {
        FutureTask<Object> run = new FutureTask<>(() -> session.execute(
                "cage:run --name " + name + " sh -c 'trap \"echo saved; exit\" TERM; echo up; sleep 60 & wait'"));
        new Thread(run).start();
        eventually(() -> assertThat(out.toString(UTF_8)).isEqualTo("up\n"));
        return run;
    }
}
