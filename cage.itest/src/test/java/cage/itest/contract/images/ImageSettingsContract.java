package cage.itest.contract.images;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.ImageStore;
import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.TestImages;
import cage.itest.model.ModelBase;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import javax.inject.Inject;
import org.junit.Before;
import org.junit.Test;

/** What a command gets from an image, and how a policy overrides that. */
@NeedsNamespaces("Landlock isolation refuses an image")
public class ImageSettingsContract extends ModelBase {
    private static final String WHO = "echo $(id -u):$(id -g) $(id -un) $HOME $PWD";

    @Inject
    private ImageStore store;

    private TestImages images;

    @Before
    public void makeALayout() throws Exception {
        images = new TestImages(scratch.resolve("layout"));
        closing(() -> store.prune(image -> true));
    }

    @Test
    public void itsSettingsApplyUnlessThePolicyHasItsOwn() throws Exception {
        String image = images.busybox(
                "one",
                "mkdir -p opt/tools srv; printf '#!/bin/sh\\necho $A $B\\n' >opt/tools/tool; chmod 755 opt/tools/tool",
                "--config.env=PATH=/opt/tools:/bin",
                "--config.env=A=image's a",
                "--config.env=B=b=\u017c",
                "--config.user=app",
                "--config.workingdir=/srv");
        SandboxPolicy own =
                of(image).env("A", "own").directory("/opt").user(0, 7).build();

        assertThat(output(of(image).build(), Command.builder("tool"))).startsWith("image's a b=");
        assertThat(output(of(image).build(), WHO)).isEqualTo("1000:1000 app /home/app /srv");
        assertThat(output(own, Command.builder("tool").env("B", "command's"))).isEqualTo("own command's");
        assertThat(output(own, WHO)).isEqualTo("0:7 root /root /opt");
    }

    @Test
    public void itsUserIsReadAsDockerReadsIt() throws Exception {
        String base = images.busybox(
                "base",
                "echo nobody:x:65534:65534::/:/bin/false >>etc/passwd; echo web:x:33:44::/var/www: >>etc/passwd;"
                        + " echo staff:x:50: >>etc/group");
        Map<String, String> users = Map.of(
                "web", "33:44 web /var/www /",
                "33", "33:44 web /var/www /",
                "web:staff", "33:50 web /var/www /",
                "4242", "4242:0 sandbox /home/sandbox /",
                "4242:4343", "4242:4343 sandbox /home/sandbox /",
                "nobody", "65533:65534 nobody /home/sandbox /");

        assertThat(output(of(base).build(), WHO)).isEqualTo("0:0 root /root /");
        // This is also the default without an image.
        assertThat(output(of(base).user(1000, 1000).build(), WHO)).isEqualTo("1000:1000 app /home/app /");
        for (Map.Entry<String, String> user : users.entrySet()) {
            String image = images.derive("base", "user", "", "--config.user=" + user.getKey());
            assertThat(output(of(image).build(), "touch ~/file && " + WHO)).isEqualTo(user.getValue());
        }

        String unknown = images.derive("base", "user", "", "--config.user=ghost");
        assertThat(refusal(of(unknown).build(), sh("true"))).hasMessageContaining("/etc/passwd has no \"ghost\"");
        assertThat(output(of(unknown).user(33, 44).build(), "id -un")).isEqualTo("web");
    }

    @Test
    public void theEntryPointComesBeforeTheArguments() throws Exception {
        String bare = images.busybox("bare", "");
        SandboxPolicy both = of(images.derive(
                        "bare", "both", "", "--config.entrypoint=echo", "--config.entrypoint=a b", "--config.cmd=c"))
                .build();
        SandboxPolicy cmd = of(images.derive("bare", "cmd", "", "--config.cmd=echo", "--config.cmd=d"))
                .build();

        assertThat(output(both, Command.entrypoint().toBuilder())).isEqualTo("a b c");
        assertThat(output(both, Command.entrypoint("x", "y").toBuilder())).isEqualTo("a b x y");
        assertThat(output(both, Command.builder("echo", "alone"))).isEqualTo("alone");
        assertThat(output(cmd, Command.entrypoint().toBuilder())).isEqualTo("d");
        assertThat(output(cmd, Command.entrypoint("echo", "x").toBuilder())).isEqualTo("x");
        assertThat(output(DEFAULTS, Command.entrypoint("echo", "x").toBuilder()))
                .isEqualTo("x");
        assertThat(refusal(of(bare).build(), Command.entrypoint().toBuilder()))
                .hasMessageContaining("has no entry point and no command");
        assertThat(refusal(cmd, Command.entrypoint("absent").toBuilder()))
                .hasMessageContaining("command not found: absent")
                .hasMessageContaining("the root is the image oci:");

        SandboxProcess sandbox = closing(launcher.open(both));
        assertThat(sandbox.run(Command.entrypoint("z")).stdoutText()).isEqualTo("a b z\n");
        assertThat(closing(launcher.prepare(both, 1)).run(Command.entrypoint()).stdoutText())
                .isEqualTo("a b c\n");
    }

    @Test
    public void theHomeAndTmpAreWritableAndShowWhatTheImageHasThere() throws Exception {
        SandboxPolicy.Builder small = of(images.busybox("small", "mkdir root; echo rc >root/.profile"));
        SandboxPolicy.Builder large = of(
                images.derive(
                        "small",
                        "large",
                        "mkdir -p root/.cache/tool tmp/build; echo 'echo tool' >root/.cache/tool/f; chmod 750 root/.cache/tool/f; ln -s .cache/tool/f root/run"));
        Path data = Files.createDirectory(scratch.resolve("data"));
        Files.writeString(data.resolve("f"), "bound");
        String edit = "set -e; cat ~/.profile; echo more >>~/.profile; touch ~/new /tmp/new; ! touch /etc/new";

        for (int launch = 0; launch < 2; launch++) {
            assertThat(output(small.build(), edit)).isEqualTo("rc");
            assertThat(output(large.build(), edit + "; ~/run; rm -r ~/.cache/tool; mkdir ~/.cache/tool; ls /tmp"))
                    .isEqualTo("rc\ntool\nbuild\nnew");
        }
        assertThat(output(large.readOnly(data, "/root/.m2/data").build(), "cat ~/.m2/data/f"))
                .isEqualTo("bound");
        assertThat(output(large.hide("/root/.cache").hide("/root/.ssh").build(), "ls -A ~/.cache/; ! touch ~/.ssh/f"))
                .isEmpty();
        assertThat(output(small.build().toBuilder().hide("/root/.profile").build(), "cat ~/.profile; touch ~/new"))
                .isEmpty();
        assertThat(output(small.readOnly(data, "/root").build(), "ls -A ~")).isEqualTo("f");
        assertThat(store.pull(images.reference("large"))
                        .folder()
                        .resolve("root")
                        .toFile()
                        .list())
                .containsExactlyInAnyOrder(".profile", ".cache", "run");
    }

    @Test
    public void aMissingWorkingDirectoryIsMadeAndHidesNoBind() throws Exception {
        SandboxPolicy.Builder policy = of(images.busybox("one", "", "--config.workingdir=/src/app"));
        Files.writeString(Files.createDirectories(scratch.resolve("src/app")).resolve("f"), "bound");

        assertThat(output(policy.build(), "touch f; pwd")).isEqualTo("/src/app");
        assertThat(output(policy.readOnly(scratch.resolve("src"), "/src").build(), "cat f"))
                .isEqualTo("bound");
    }

    @Test
    public void aMissingWorkingDirectoryOrHomeIsMadeInTheSandboxsOwnFoldersToo() throws Exception {
        String inTmp = images.busybox("one", "", "--config.workingdir=/tmp/a/b", "--config.env=HOME=/tmp/home");
        String inEtc = images.derive("one", "two", "", "--config.workingdir=/etc/app");
        String write = "touch f ~/f && pwd";

        assertThat(output(of(inTmp).build(), write)).isEqualTo("/tmp/a/b");
        assertThat(output(of(inTmp).tmpfs("/tmp", 1 << 20).build(), write)).isEqualTo("/tmp/a/b");
        assertThat(output(of(inEtc).build(), write)).isEqualTo("/etc/app");
        assertThat(output(of(inEtc).writableRoot(true).build(), write)).isEqualTo("/etc/app");
    }

    @Test
    public void aHomeOrTmpThatCanBeNoFolderStopsNoCommand() throws Exception {
        String image = images.busybox(
                "one",
                "rmdir tmp; echo kept >tmp; touch root; ln -s home home; echo web:x:33:33::/tmp/web: >>etc/passwd");

        for (int uid : new int[] {0, 33, 1000}) {
            assertThat(output(of(image).user(uid, 0).build(), "cat /tmp")).isEqualTo("kept");
            assertThat(output(of(image).user(uid, 0).writableRoot(true).build(), "cat /tmp"))
                    .isEqualTo("kept");
        }
    }

    @Test
    public void theDoctorNamesTheWritableRoot() throws Exception {
        SandboxPolicy policy = of(images.busybox("one", "")).build();

        assertThat(launcher.examine(policy, Command.of("touch", "/bin/new")).findings())
                .singleElement()
                .matches(finding -> finding.detail().contains("--writable-root"));
    }

    @Test
    public void itsLinksLeadToNothingOfTheHost() throws Exception {
        SandboxPolicy policy = of(images.busybox(
                        "one",
                        "ln -sf /usr/bin/env etc/passwd; ln -s " + "../".repeat(20) + "usr/share root",
                        "--config.env=HOME=/root"))
                .build();

        assertThat(output(policy, "cat /etc/passwd; ls -A /root/")).isEqualTo("root:x:0:0::/root:/bin/sh");
    }

    @Test
    public void aWritableRootTakesNewAccountsAndKeepsTheImageAsItIs() throws Exception {
        String image = images.busybox("one", "", "--config.workingdir=/src");
        SandboxPolicy policy = of(image).writableRoot(true).user(7, 7).build();

        assertThat(output(policy, "set -e; id -un; sed -i s/^app/web/ /etc/passwd; touch ~/f f /bin/f; id -u web"))
                .isEqualTo("sandbox\n1000");
        assertThat(output(policy, "id -u app; ls -A ~; ! test -e /bin/f")).isEqualTo("1000");
        assertThat(store.pull(image).folder().toFile().list()).containsExactlyInAnyOrder("bin", "etc", "tmp");
    }

    @Test
    public void aPoolFollowsItsTag() throws Exception {
        SandboxPolicy policy = of(images.busybox("one", "echo old >etc/motd")).build();
        SandboxPool pool = closing(launcher.prepare(policy, 1));
        images.derive("one", "one", "echo new >etc/motd");

        assertThat(pool.run(Command.of("cat", "/etc/motd")).stdoutText()).isEqualTo("new\n");
    }

    @Test
    public void anInterruptEndsThePullOfALaunch() throws Exception {
        ServerSocket silent = closing(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        SandboxPolicy policy =
                of("127.0.0.1:" + silent.getLocalPort() + "/silent").build();
        CompletableFuture<Throwable> thrown = new CompletableFuture<>();
        Thread caller = new Thread(() -> {
            try {
                launcher.run(policy, Command.of("true"));
                thrown.complete(null);
            } catch (SandboxException | InterruptedException e) {
                thrown.complete(e);
            }
        });
        caller.start();
        try (Socket unanswered = silent.accept()) {
            assertThat(unanswered.getInputStream().read()).isNotNegative();
            caller.interrupt();
            assertThat(thrown.get()).isInstanceOf(InterruptedException.class);
        }
    }

    @Test
    public void aSandboxThatWasFoundByNameTakesNoEntryPoint() throws Exception {
        String name = uniqueName();
        closing(launcher.open(
                name, of(images.busybox("one", "", "--config.env=A=a")).build()));

        SandboxProcess guest =
                closing(launcher.directory().exec(name, sh("echo $A").build()));
        assertThat(guest.inputReader().readLine()).isEqualTo("a");
        assertThatThrownBy(() -> launcher.directory().exec(name, Command.entrypoint("true")))
                .hasMessageContaining("does not tell its entry point");
    }

    private static SandboxPolicy.Builder of(String image) {
        return SandboxPolicy.builder().image(image).stopWithCaller(true);
    }
}
