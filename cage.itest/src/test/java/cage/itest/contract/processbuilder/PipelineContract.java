package cage.itest.contract.processbuilder;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.CommandNotFoundException;
import cage.api.Limit;
import cage.api.PipelineStep;
import cage.api.Redirect;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.model.Footprint;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.Test;

/** Sandboxes that are joined by pipes. */
public class PipelineContract extends ModelBase {
    @Test
    public void bytesAndTheirEndPassFromStepToStep() throws Exception {
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            List<SandboxProcess> steps = pipeline(policy, sh("cat"), sh("sort"), sh("tr a-z A-Z"));

            steps.get(0).outputWriter().append("b\na\n").close();

            assertThat(steps.get(2).getInputStream()).hasContent("A\nB\n");
            for (SandboxProcess step : steps) {
                assertThat(step.waitFor()).isZero();
            }
        }
    }

    @Test
    public void aStepThatEndsAtOnceLosesNothing() throws Exception {
        Path out = scratch.resolve("out");

        List<SandboxProcess> steps =
                pipeline(DEFAULTS, Command.builder("echo", "early"), sh("cat").stdout(Redirect.to(out)));

        assertThat(steps.get(1).waitFor()).isZero();
        assertThat(out).hasContent("early\n");
    }

    @Test
    public void aReaderThatEndsGivesTheWritersSigpipe() throws Exception {
        List<SandboxProcess> steps = pipeline(DEFAULTS, Command.builder("yes"), Command.builder("cat"), sh("head -1"));

        assertThat(steps.get(2).getInputStream()).hasContent("y\n");
        assertThat(steps.get(1).await().signal()).hasValue(13);
        assertThat(steps.get(0).await().signal()).hasValue(13);
    }

    @Test
    public void theStepsShareOnePipeThatTheJvmDoesNotHold() throws Exception {
        List<SandboxProcess> steps = pipeline(
                DEFAULTS,
                sh("readlink /proc/self/fd/1 >/dev/stdout; cat"),
                sh("head -1 /dev/stdin; readlink /proc/self/fd/0; cat"));

        String pipe = steps.get(1).inputReader().readLine();

        assertThat(steps.get(1).inputReader().readLine()).startsWith("pipe:").isEqualTo(pipe);
        assertThat(HostProcess.jvm().descriptors()).doesNotContain(pipe);
        assertThat(steps.get(0).getInputStream()).isEmpty();
        assertThatThrownBy(() -> steps.get(1).getOutputStream().write(0)).isInstanceOf(IOException.class);
    }

    @Test
    public void stderrStaysWithItsStepOrJoinsThePipe() throws Exception {
        List<SandboxProcess> steps = pipeline(
                DEFAULTS, sh("echo own >&2"), sh("cat; echo joined >&2").stderr(Redirect.stdout()), sh("cat"));

        assertThat(steps.get(0).getErrorStream()).hasContent("own\n");
        assertThat(steps.get(2).getInputStream()).hasContent("joined\n");
    }

    @Test
    public void eachStepHasItsOwnPolicy() throws Exception {
        Path secret = write("secret", "seen\n", "rw-r--r--");
        List<SandboxProcess> steps = launcher.startPipeline(List.of(
                PipelineStep.of(
                        sharingScratch().maxOutput(5).build(),
                        sh("cat " + secret + "; yes").build()),
                PipelineStep.of(
                        DEFAULTS,
                        sh("cat; test -e " + secret + " || echo hidden").build())));
        steps.forEach(this::closing);

        assertThat(steps.get(1).getInputStream()).hasContent("seen\nhidden\n");
        assertThat(steps.get(0).await().limit()).contains(Limit.MAX_OUTPUT);
    }

    @Test
    public void aFailedStartLeavesNothing() throws Exception {
        output(DEFAULTS, "true");
        Footprint before = Footprint.now();

        assertThatThrownBy(() -> pipeline(DEFAULTS, sh("sleep 999"), sh("sleep 999"), Command.builder("missing")))
                .isInstanceOf(CommandNotFoundException.class)
                .hasMessageContaining("missing");

        eventually(before::assertNothingWasAdded);
    }

    @Test
    public void aRedirectAtAJointIsRefusedBeforeAnythingRuns() {
        Command.Builder first = sh("true").stderr(Redirect.to(scratch.resolve("created")));

        assertThatThrownBy(() -> pipeline(DEFAULTS, first, sh("cat").stdout(Redirect.discard()), sh("cat")))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("stdout of step 2");
        assertThatThrownBy(() -> pipeline(DEFAULTS, first, sh("cat").stdin(Redirect.text("x"))))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("stdin of step 2");
        assertThat(scratch).isEmptyDirectory();
    }

    @Test
    public void aPipelineCanHaveOneStepOrNone() throws Exception {
        assertThat(pipeline(DEFAULTS)).isEmpty();
        assertThat(pipeline(DEFAULTS, sh("echo one")).get(0).getInputStream()).hasContent("one\n");
    }

    @Test
    public void theLastHandleKeepsEveryTiedStepFromBeingCollected() throws Exception {
        SandboxPolicy tied = SandboxPolicy.builder().stopWithCaller(true).build();
        List<SandboxProcess> steps = launcher.startPipeline(tied, List.of(Command.of("cat"), Command.of("cat")));
        SandboxProcess last = closing(steps.get(1));
        WeakReference<SandboxProcess> first = new WeakReference<>(steps.get(0));
        WeakReference<SandboxProcess> control = new WeakReference<>(launcher.start(tied, Command.of("cat")));
        steps = null;

        eventually(() -> {
            System.gc();
            assertThat(control.get()).isNull();
        });

        closing(first.get()).outputWriter().append("alive\n").close();
        assertThat(last.getInputStream()).hasContent("alive\n");
    }

    private List<SandboxProcess> pipeline(SandboxPolicy policy, Command.Builder... commands) throws IOException {
        List<SandboxProcess> steps = launcher.startPipeline(
                policy, Stream.of(commands).map(Command.Builder::build).toList());
        steps.forEach(this::closing);
        return steps;
    }
}
