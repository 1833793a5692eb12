package cage.itest.contract.names;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.NameInUseException;
import cage.api.NoSuchSandboxException;
import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Operator;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.Test;

/** The sockets only tell, they tell their owner alone, and the pid to signal comes from the kernel. */
public class NameTrustContract extends ControlBase {
    private static final int STRANGER = 12_399;
    private static final byte[] NOTHING = {};

    @Test
    public void nothingThatIsSentChangesASandbox() throws Exception {
        SandboxProcess sandbox = closing(launcher.start(DEFAULTS, Command.of("cat")));
        String name = sandbox.name();
        byte[] noise = new byte[100_000];
        new Random(1).nextBytes(noise);
        List<byte[]> requests = List.of("kill\n".getBytes(UTF_8), new byte[] {SIGKILL, 0, 0, 0}, noise, replyOf(name));

        for (byte[] request : requests) {
            NameSockets.talk(NameSockets.address(name), request);
            NameSockets.talk(NameSockets.infoAddress(name), request);
        }

        assertThat(directory().inspect(name).processes()).hasValue(1);
        sandbox.getOutputStream().close();
        assertThat(endOf(sandbox).succeeded()).isTrue();
    }

    @Test
    public void repliesNeverShowTheValuesOfVariables() throws Exception {
        SandboxPolicy policy = SandboxPolicy.builder()
                .env("OF_POLICY", "secret-one")
                .keepEnv("TMPDIR")
                .build();
        Command command = IDLE.toBuilder().env("OF_COMMAND", "secret-two").build();
        String name = closing(launcher.start(policy, command)).name();

        String told = new String(replyOf(name), ISO_8859_1)
                + new String(NameSockets.talk(NameSockets.address(name), NOTHING), ISO_8859_1);

        assertThat(told).contains("OF_POLICY", "sleep").doesNotContain("secret", System.getenv("TMPDIR"));
    }

    @Test
    public void anotherUserGetsNoAnswer() throws Exception {
        assumeRoot();
        String name = idle(uniqueName()).name();

        assertThat(replyOf(name)).isNotEmpty();
        for (int uid : List.of(STRANGER, Run.HOST_USER, 65_534)) {
            for (String address : List.of(NameSockets.address(name), NameSockets.infoAddress(name))) {
                assertThat(NameSockets.output(as(uid, NameSockets.probe("talk", address)), NOTHING))
                        .as("uid %d at %s", uid, address)
                        .isEmpty();
            }
        }
    }

    @Test
    public void anOrdinaryUsersSandboxDoesNotAnswerRoot() throws Exception {
        assumeRoot();
        Files.setAttribute(scratch, "unix:uid", STRANGER);
        List<String> command = ChildJvm.command(List.of(), Operator.class, backend);
        command.replaceAll(word -> word.startsWith("-Djava.io.tmpdir=") ? "-Djava.io.tmpdir=" + scratch : word);
        Caller owner = callerOf(as(STRANGER, new ProcessBuilder()).command(), command);
        String name = uniqueName();
        owner.ask("tie");
        pidIn(owner.ask("start", name, "sleep 300"));
        String address = "cage/" + STRANGER + "/" + name + "/info";

        assertThat(NameSockets.output(as(STRANGER, NameSockets.probe("talk", address)), NOTHING))
                .isNotEmpty();
        assertThat(NameSockets.talk(address, NOTHING)).isEmpty();
        assertThat(listed(name)).isEmpty();
        assertThat(directory().inspect(idle(name).name()).state()).isEqualTo(SandboxInfo.State.RUNNING);
    }

    @Test
    public void anotherUsersSocketUnderOurPrefixIsNeitherListedNorSignalled() throws Exception {
        assumeRoot();
        byte[] reply = replyOf(idle(uniqueName()).name());
        String name = uniqueName();
        Process stranger = serve(as(STRANGER, imitation(name)), reply);
        List<ThrowingCallable> uses = List.of(
                () -> directory().inspect(name),
                () -> directory().terminate(name),
                () -> directory().kill(name),
                () -> directory().exec(name, TRUE));

        assertThat(listed(name)).isEmpty();
        for (ThrowingCallable use : uses) {
            assertThatThrownBy(use).isInstanceOf(NoSuchSandboxException.class);
        }
        assertThatThrownBy(() -> idle(name))
                .isInstanceOf(NameInUseException.class)
                .hasMessageContaining(Integer.toString(STRANGER));
        assertThat(NameSockets.peer(NameSockets.address(name))).isEqualTo(Long.toString(stranger.pid()));
    }

    @Test
    public void aKillGoesToTheHolderOfTheSocketWhateverTheReplyOrTheNameSays() throws Exception {
        SandboxProcess bystander = idle(uniqueName());
        String name = Long.toString(bystander.pid());
        Process holder = serve(imitation(name), replyOf(bystander.name()));

        assertThat(directory().inspect(name).pid()).hasValue(holder.pid());
        directory().kill(name);

        assertThat(holder.waitFor()).isEqualTo(128 + SIGKILL);
        assertThat(directory().inspect(bystander.name()).state()).isEqualTo(SandboxInfo.State.RUNNING);
    }

    @Test
    public void aReplyThatCannotBeReadLeavesTheSandboxListedAndKillable() throws Exception {
        byte[] good = replyOf(idle(uniqueName()).name());
        byte[] ones = new byte[good.length];
        Arrays.fill(ones, (byte) -1);

        for (byte[] reply : List.of(Arrays.copyOf(good, 3), Arrays.copyOf(good, good.length / 2), ones)) {
            String name = uniqueName();
            Process holder = serve(imitation(name), reply);

            assertThat(listed(name))
                    .singleElement()
                    .satisfies(info -> assertThat(info.command()).isEmpty());
            directory().kill(name);
            assertThat(holder.waitFor()).isEqualTo(128 + SIGKILL);
        }
    }

    @Test
    public void theReplyOfALaterVersionIsUnderstood() throws Exception {
        byte[] today = replyOf(idle(uniqueName()).name());
        // The frame's type and length come first, then the magic number and the version.
        ByteBuffer later =
                ByteBuffer.wrap(Arrays.copyOf(today, today.length + 16)).order(ByteOrder.LITTLE_ENDIAN);
        assertThat(new String(today, 8, 4, ISO_8859_1)).isEqualTo("cage");
        assertThat(later.getInt(12)).isPositive();
        later.putInt(4, later.getInt(4) + 16).putInt(12, later.getInt(12) + 1);
        String name = uniqueName();

        serve(imitation(name), later.array());

        assertThat(directory().inspect(name).command()).isEqualTo(IDLE.arguments());
    }

    @Test
    public void fromAPidNamespaceThatCannotSeeItASandboxIsUnreachable() throws Exception {
        assumeProgram("unshare");
        SandboxProcess sandbox = idle(uniqueName());
        String name = sandbox.name();
        Caller blind = otherJvm("setsid", "unshare", "--map-current-user", "--pid", "--kill-child", "--mount-proc");

        assertThat(blind.ask("list", name)).isEqualTo("[unreachable]");
        for (String request : List.of("terminate", "kill", "exec")) {
            assertThat(blind.ask(request, name, "true"))
                    .startsWith("SandboxException")
                    .contains(name, "PID namespace");
        }

        assertThat(directory().inspect(name).state()).isEqualTo(SandboxInfo.State.RUNNING);
    }

    private static byte[] replyOf(String name) throws Exception {
        return NameSockets.talk(NameSockets.infoAddress(name), NOTHING);
    }

    private static ProcessBuilder imitation(String name) throws Exception {
        return NameSockets.probe("serve", NameSockets.address(name), NameSockets.infoAddress(name));
    }

    private Process serve(ProcessBuilder imitation, byte[] reply) throws IOException {
        Process server = spawn(imitation);
        try (OutputStream stdin = server.getOutputStream()) {
            stdin.write(reply);
        }
        return ready(server);
    }

    private static ProcessBuilder as(int uid, ProcessBuilder builder) {
        String setpriv = assumeProgram("setpriv").toString();
        builder.command().addAll(0, List.of(setpriv, "--reuid=" + uid, "--regid=" + uid, "--clear-groups"));
        return builder.redirectError(ProcessBuilder.Redirect.INHERIT);
    }
}
