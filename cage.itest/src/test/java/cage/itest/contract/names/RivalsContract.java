package cage.itest.contract.names;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Isolation;
import cage.api.Redirect;
import cage.api.RunResult;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Pids;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.HostProcess;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.Test;

/** Another process gets there first: to a name, to a stream, or to a sandbox of a pool. */
public class RivalsContract extends ControlBase {
    @Test
    public void aHolderOfANameThatIsNoInitGetsNoDescriptors() throws Exception {
        byte[] reply =
                NameSockets.talk(NameSockets.infoAddress(idle(uniqueName()).name()), new byte[0]);
        String unshare = assumeProgram("unshare").toString();
        List<List<String>> disguises = List.of(
                List.of(),
                List.of(unshare, "--map-root-user", "--pid", "--kill-child"),
                List.of(unshare, "--map-root-user", "--pid", "--kill-child", "setpriv", "--bounding-set=-all"));

        for (List<String> disguise : disguises) {
            List<String> wrapper =
                    new ArrayList<>(List.of(Probes.compile("false-door").toString()));
            wrapper.addAll(disguise);

            assertThat(execInImitation(wrapper, reply, Run.isLandlock() ? "EACCES" : "no init"))
                    .isEqualTo("nobody knocked");
        }
    }

    /** A command in namespaces can claim that it has Landlock isolation, but its parent has its own mounts. */
    @Test
    public void norDoesOneWhoseWardenHasOtherMounts() throws Exception {
        SandboxPolicy landlock =
                SandboxPolicy.builder().isolation(Isolation.landlock()).build();
        String name = closing(launcher.start(landlock, IDLE)).name();
        byte[] reply = NameSockets.talk(NameSockets.infoAddress(name), new byte[0]);
        String warden = Probes.compile("false-warden").toString();
        List<String> mountsOfItsOwn = unshared("exec " + warden + " \"$@\"");

        assertThat(execInImitation(mountsOfItsOwn, reply, "EACCES")).isEqualTo("nobody knocked");
        assertThat(execInImitation(List.of(warden), reply, ""))
                .as("the control")
                .isEqualTo("somebody knocked");
    }

    /** Expects an exec to fail with the text, where a wrapped probe holds the name. Returns what the wrapper saw. */
    private String execInImitation(List<String> wrapper, byte[] reply, String error) throws Exception {
        String name = nameKilledAfterwards();
        ProcessBuilder builder = NameSockets.probe("serve", NameSockets.address(name), NameSockets.infoAddress(name));
        builder.command().addAll(0, wrapper);
        Process holder = spawn(builder.directory(scratch.toFile()).redirectError(ProcessBuilder.Redirect.DISCARD));
        try (OutputStream stdin = holder.getOutputStream()) {
            stdin.write(reply);
        }
        ready(holder);
        assertThat(directory().inspect(name).command()).isEqualTo(IDLE.arguments());

        assertThatThrownBy(() -> directory().exec(name, TRUE))
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining(error);

        directory().kill(name);
        return holder.inputReader().readLine();
    }

    /** One wait finds the byte for both relays, so the second always reads a pipe that has been emptied meanwhile. */
    @Test
    public void aStdinThatAnotherReaderEmptiesDoesNotStallTheInit() throws Exception {
        onHost("mkfifo fifo");
        Path fifo = scratch.resolve("fifo");
        SandboxProcess sandbox = closing(launcher.open(sharingScratch().build()));
        try (RandomAccessFile writer = new RandomAccessFile(fifo.toFile(), "rw")) {
            Command reader = sh("head -c 1 >>got; exec sleep 300")
                    .stdin(Redirect.from(fifo))
                    .build();
            closing(sandbox.exec(reader));
            closing(sandbox.exec(reader));

            writer.write('x');

            eventually(() -> assertThat(scratch.resolve("got")).hasContent("x"));
            assertThat(sandbox.run(TRUE).outcome().succeeded()).isTrue();
        }
    }

    /** The caller cannot know how far a command got that it has sent, so it must not send it again. */
    @Test
    public void aPooledCommandIsNotSentAgainWhenItsSandboxDiesWithIt() throws Exception {
        SandboxPool pool = closing(launcher.prepare(sharingScratch().build(), 1));
        HostProcess init = killedAfterwards(
                HostProcess.of(Pids.initsWith(scratch).iterator().next()));
        init.signal("STOP");
        eventually(() -> assertThat(init.state()).isEqualTo("T"));
        Command command = sh("echo ran >>log").build();
        FutureTask<RunResult> run = new FutureTask<>(() -> pool.run(command));
        Thread thread = new Thread(run);
        thread.start();
        // The wait for the answer is the first one with a deadline.
        eventually(() -> assertThat(thread.getState()).isEqualTo(Thread.State.TIMED_WAITING));

        init.signal("KILL");

        assertThatThrownBy(run::get)
                .cause()
                .isInstanceOf(SandboxException.class)
                .hasMessageContaining("killed");
        assertThat(scratch).isEmptyDirectory();
        pool.run(command);
        assertThat(scratch.resolve("log")).hasContent("ran");
    }
}
