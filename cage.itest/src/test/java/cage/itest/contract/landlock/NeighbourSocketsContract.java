package cage.itest.contract.landlock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.NameInUseException;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.contract.names.NameSockets;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.Test;

/** A command reaches no socket, IPC object or terminal outside its sandbox. The test's own servers hold them all. */
public class NeighbourSocketsContract extends GuardBase {
    private static final String PROBE = "reach-socket";

    @Test
    public void noSocketOutsideCanBeReached() throws Exception {
        OutsideServer server = serveIn(folder("s"));

        inside(server.client("sockets")).assertRefused();
        assertThat(server.touched()).isEmpty();

        outside(server.client("sockets")).supported().assertDone();
        assertThat(server.touched())
                .containsExactly(
                        "path",
                        "path-packets",
                        "path-datagrams",
                        "abstract",
                        "abstract-packets",
                        "abstract-datagrams",
                        "tcp",
                        "udp");
    }

    @Test
    public void aSocketInAWritableFolderTakesConnectionsAndNothingElse() throws Exception {
        Path folder = folder("s");
        OutsideServer server = serveIn(folder);

        Answers answers = inside(SandboxPolicy.builder().writable(folder), server.client("sockets"));

        answers.only("path.*").except(".*own-root").assertDone();
        answers.except("path.*").assertRefused();
        assertThat(server.touched()).containsExactly("path", "path-packets");
    }

    @Test
    public void aSocketThatAppearsInAReadOnlyFolderCannotBeReached() throws Exception {
        Path folder = folder("s");
        SandboxProcess sandbox = closing(
                launcher.open(showing(probe(PROBE), SandboxPolicy.builder().readOnly(folder))));
        OutsideServer server = serveIn(folder);

        answersOf(sandbox.run(Command.of(server.client("sockets")))).assertRefused();
        assertThat(server.touched()).isEmpty();

        outside(server.client("sockets")).only("path.*").assertDone();
    }

    @Test
    public void aSocketThatThePolicyNamesOpensNoOtherBesideIt() throws Exception {
        Path folder = folder("s");
        OutsideServer server = serveIn(folder);

        Answers answers = inside(SandboxPolicy.builder().readOnly(folder.resolve("stream")), server.client("sockets"));

        answers.only("path").assertDone();
        answers.only("path-packets").assertRefused();
        assertThat(server.touched()).containsExactly("path");
    }

    @Test
    public void noIpcObjectOrTerminalOutsideCanBeReached() throws Exception {
        OutsideServer server = serveIn(folder("s"));

        inside(server.client("ipc")).assertRefused();
        assertThat(server.touched()).isEmpty();

        outside(server.client("ipc")).supported().assertDone();
        eventually(() -> assertThat(server.touched())
                .containsExactly("terminal", "posix-queue", "posix-memory", "segment", "semaphore", "queue"));
    }

    @Test
    public void aNeighboursSocketsAreItsOwn() throws Exception {
        String name = "@" + uniqueName();
        List<String> listen = probe(PROBE, "listen", name, "/tmp/socket");
        SandboxPolicy policy = showing(listen, SandboxPolicy.builder());
        SandboxProcess neighbour = ready(launcher.start(policy, Command.of(listen)));
        List<String> connect = probe(
                PROBE,
                "connect",
                name,
                "/tmp/socket",
                temporaryFolderOf(neighbour).resolve("socket"));

        inside(connect).assertRefused();
        answersOf(neighbour.run(Command.of(connect))).assertDone();

        // The same names are still free for another sandbox.
        ready(launcher.start(policy, Command.of(listen)));
    }

    @Test
    public void theSocketsOfSupervisorsCannotBeReached() throws Exception {
        String neighbour = uniqueName();
        String own = uniqueName();
        idle(neighbour);
        List<String> addresses = Stream.of(neighbour, own)
                .flatMap(name -> Stream.of("@" + NameSockets.address(name), "@" + NameSockets.infoAddress(name)))
                .toList();
        List<String> connect = joined(probe(PROBE, "connect"), addresses);
        SandboxProcess sandbox = closing(launcher.open(own, showing(connect, SandboxPolicy.builder())));

        answersOf(sandbox.run(Command.of(connect))).assertRefused();
        outside(connect).assertDone();
    }

    @Test
    public void aCommandCannotTakeTheNameOfASandbox() throws Exception {
        String name = uniqueName();
        List<String> listen =
                probe(PROBE, "listen", "@" + NameSockets.address(name), "@" + NameSockets.infoAddress(name));

        ready(launcher.start(showing(listen, SandboxPolicy.builder()), Command.of(listen)));
        assertThat(NameSockets.bound(name)).isEmpty();
        assertThat(launcher.run(name, DEFAULTS, TRUE).outcome().succeeded()).isTrue();

        ready(spawn(plain(listen)));
        assertThatThrownBy(() -> launcher.run(name, DEFAULTS, TRUE)).isInstanceOf(NameInUseException.class);
    }
}
