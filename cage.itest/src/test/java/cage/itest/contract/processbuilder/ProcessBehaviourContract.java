package cage.itest.contract.processbuilder;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.contract.processbuilder.ProcessBehaviours.Row;
import cage.itest.model.ModelBase;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.junit.Test;

/** One table of what a {@link Process} does, against the JDK's processes and against each kind of handle. */
public class ProcessBehaviourContract extends ModelBase {
    private interface Starter {
        Process start(ProcessBuilder builder) throws IOException;
    }

    @Test
    public void theTableDescribesTheJdksProcess() throws Exception {
        check(ProcessBehaviours.all(), this::spawn, Row::inJdk);
    }

    @Test
    public void aSandboxFollowsIt() throws Exception {
        check(ProcessBehaviours.all(), process -> launcher.start(DEFAULTS, Command.from(process)), Row::inSandbox);
    }

    @Test
    public void soDoesOneFromAPool() throws Exception {
        SandboxPool pool = closing(launcher.prepare(DEFAULTS, 2));

        check(ProcessBehaviours.all(), process -> pool.start(Command.from(process)), Row::inSandbox);
    }

    /** Its handle stands for the command itself, and what it leaves in the background stays. */
    @Test
    public void aFurtherCommandDiffersOnlyInKeepingItsStreams() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(DEFAULTS));

        check(
                ProcessBehaviours.all(),
                process -> sandbox.exec(Command.from(process)),
                row -> row.name().endsWith("after destroy") ? row.inSandbox() : row.inJdk());
    }

    private static void check(List<Row> rows, Starter starter, Function<Row, String> expected) throws IOException {
        List<String> wrong = new ArrayList<>();
        for (Row row : rows) {
            Process process = starter.start(row.builder());
            String seen = ProcessBehaviours.seen(() -> row.use().of(process));
            if (!seen.equals(expected.apply(row))) {
                wrong.add(row.name() + ": " + seen + " in place of " + expected.apply(row));
            }
            if (process instanceof SandboxProcess sandbox) {
                sandbox.close();
            }
        }
        assertThat(wrong).isEmpty();
    }
}
