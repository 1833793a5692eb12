package cage.itest.contract.landlock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Command;
import cage.api.Isolation;
import cage.api.Network;
import cage.api.Outcome;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.api.SyscallGroup;
import cage.itest.harness.TestImages;
import cage.itest.model.HostProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.Test;

/** What Landlock isolation cannot enforce is refused by name, and a sandbox says which isolation it has. */
public class RefusedSettingsContract extends GuardBase {
    @Test
    public void whatOnlyNamespacesEnforceIsRefusedByName() throws Exception {
        Path outer = folder("outer");
        Path inner = folder("outer/inner");
        Map<String, SandboxPolicy.Builder> policies = new LinkedHashMap<>();
        policies.put("/renamed-ro", SandboxPolicy.builder().readOnly(outer, "/renamed-ro"));
        policies.put("/renamed-rw", SandboxPolicy.builder().writable(outer, "/renamed-rw"));
        policies.put(inner.toString(), SandboxPolicy.builder().writable(outer).readOnly(inner));
        policies.put("tmpfs", SandboxPolicy.builder().tmpfs("/cache"));
        policies.put("cow", SandboxPolicy.builder().copyOnWrite(outer, outer.toString()));
        policies.put("hide", SandboxPolicy.builder().readOnly(outer).hide(inner));
        policies.put("protect", SandboxPolicy.builder().writable(outer).protect(inner));
        policies.put("network", SandboxPolicy.builder().network(Network.host()));
        policies.put("user", SandboxPolicy.builder().user(4321, 4321));
        policies.put("pid-namespace", SandboxPolicy.builder().pidNamespace(false));
        for (SyscallGroup group : SyscallGroup.all()) {
            policies.put(group.name(), SandboxPolicy.builder().allowSyscalls(group));
        }
        policies.put("rootfs", SandboxPolicy.builder().rootfs(busyboxRoot()));
        policies.put("writable-root", SandboxPolicy.builder().writableRoot(true));
        policies.put("fake-root", SandboxPolicy.builder().fakeRoot(true));
        policies.put(
                "image", SandboxPolicy.builder().image(new TestImages(scratch.resolve("layout")).busybox("one", "")));

        for (Map.Entry<String, SandboxPolicy.Builder> policy : policies.entrySet()) {
            assertRefused(policy.getKey(), policy.getValue().build());

            SandboxPolicy control =
                    policy.getValue().isolation(Isolation.namespaces()).build();
            assertThat(endOf(start(control, sh(":")))).as(policy.getKey()).matches(Outcome::succeeded);
        }
    }

    @Test
    public void soIsABindThatWouldUncoverWhatTheSupervisorGuards() throws Exception {
        Path neighbours = temporaryFolderOf(closing(launcher.open(DEFAULTS)));
        Path allPrivate = neighbours.getParent().getParent();
        Path link = Files.createSymbolicLink(scratch.resolve("link"), allPrivate);
        List<Object> guarded = List.of(
                "/proc", "/proc/sys", "/sys", "/dev", "/dev/pts", neighbours, allPrivate, allPrivate.getParent(), link);

        for (Object source : guarded) {
            assertRefused(
                    source.toString(),
                    SandboxPolicy.builder().readOnly(source.toString()).build());
        }
        assertThat(output(SandboxPolicy.builder().readOnly(scratch).build(), "ls " + scratch))
                .isEqualTo("link");
    }

    /** For the supervisor this link leads to the root. A path too long for it to follow goes straight to Landlock. */
    @Test
    public void aBindIsWhereItsLinksLedForTheCaller() throws Exception {
        Path own = Files.createSymbolicLink(scratch.resolve("own"), Path.of("/proc/self/cwd"));
        String script = "ln -s " + "/.".repeat(1500) + " l; for f in /usr/bin/env /proc/"
                + ProcessHandle.current().pid() + "/cmdline; do cat l" + "/.".repeat(1000)
                + "$f >/dev/null 2>&1 && echo read || echo denied; done";

        assertThat(output(SandboxPolicy.builder().readOnly(own).build(), script).lines())
                .containsExactly("read", "denied");
    }

    @Test
    public void aPoolAndAnOpenSandboxAreRefusedAlike() {
        SandboxPolicy policy = SandboxPolicy.builder().tmpfs("/cache").build();

        assertThatThrownBy(() -> closing(launcher.prepare(policy, 1))).hasMessageContaining("cannot enforce");
        assertThatThrownBy(() -> closing(launcher.open(policy))).hasMessageContaining("cannot enforce");
    }

    @Test
    public void theOutcomeAndInspectSayWhichIsolation() throws Exception {
        Map<Isolation, Isolation> settled = Map.of(
                Isolation.landlock(), Isolation.landlock(),
                Isolation.namespaces(), Isolation.namespaces(),
                Isolation.auto(), Isolation.namespaces());
        for (Map.Entry<Isolation, Isolation> asked : settled.entrySet()) {
            Isolation expected = asked.getValue();
            SandboxProcess sandbox = closing(launcher.start(
                    SandboxPolicy.builder().isolation(asked.getKey()).build(), IDLE));
            RunResult further = sandbox.run(Command.of("sh", "-c", "echo $HOME"));

            assertThat(further.stdoutText().contains("/cage-private-"))
                    .isEqualTo(expected.equals(Isolation.landlock()));
            assertThat(further.outcome().isolation()).isEqualTo(expected);
            assertThat(directory().inspect(sandbox.name()).isolation()).contains(expected);
            HostProcess.of(sandbox).signal("KILL");
            assertThat(endOf(sandbox).isolation()).isEqualTo(expected);
        }
    }

    private void assertRefused(String name, SandboxPolicy policy) throws Exception {
        assertThat(refusal(policy, sh(":")))
                .hasMessageStartingWith("landlock isolation cannot enforce ")
                .hasMessageContaining(name);
    }
}
