package cage.itest.contract.processmodel;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Redirect;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.Footprint;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.Test;

/** What a sandbox leaves on the caller's side: nothing. */
public class ResidueContract extends ModelBase {
    @Test
    public void runsAndClosedHandlesLeaveNothing() throws Exception {
        output(DEFAULTS, "true");
        Footprint before = Footprint.now();

        for (int round = 0; round < 10; round++) {
            for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
                output(policy, sh("cat").stdin(new byte[100_000]).stdout(Redirect.to(scratch.resolve("out"))));
                output(policy, "echo out; echo err >&2");
                start(policy, Command.builder("cat")).close();
                start(policy, Command.builder("cat")).detach();
            }
        }

        eventually(before::assertNothingWasAdded);
    }

    @Test
    public void handlesThatNobodyWaitsForOrClosesLeaveNothing() throws Exception {
        output(DEFAULTS, "true");
        Footprint before = Footprint.now();

        for (int round = 0; round < 10; round++) {
            for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
                launcher.start(policy, Command.of("echo", "unread"));
                launcher.start(policy, Command.of("cat"));
            }
        }

        eventually(() -> {
            System.gc();
            before.assertNothingWasAdded();
        });
    }

    @Test
    public void unreadOutputOutlastsTheSandboxAndItsHandle() throws Exception {
        SandboxProcess process = launcher.start(DEFAULTS, Command.of("echo", "kept"));
        InputStream output = closing(process.getInputStream());
        process.await();
        process = null;

        System.gc();
        output(DEFAULTS, "true");

        assertThat(output).hasContent("kept\n");
    }

    @Test
    public void anIdleSandboxHasNoThread() throws Exception {
        output(DEFAULTS, "true");
        Set<Thread> before = Thread.getAllStackTraces().keySet();

        for (int i = 0; i < 20; i++) {
            start(DEFAULTS, Command.builder("cat")).onExit();
            start(DEFAULTS, sh("sleep 99").stdin(new byte[100_000]).stdout(Redirect.to(scratch.resolve("out"))));
        }

        eventually(
                () -> assertThat(before).containsAll(Thread.getAllStackTraces().keySet()));
        assertThat(before)
                .filteredOn(thread -> thread.getName().startsWith("cage-"))
                .hasSizeBetween(1, 6);
    }

    @Test
    public void aJvmThatIsPidOneCollectsItsInitsAndNoOtherChild() throws Exception {
        String script = "tail -f /dev/null & exec \"$@\"";
        Caller caller = caller(unshared(script, "--pid", "--fork", "--kill-child", "--mount-proc"), List.of());
        assertThat(caller.jvm().status("NSpid")).endsWith("\t1");

        assertCollectsOnlyItsOwn(caller);
    }

    @Test
    public void aJvmThatIsASubreaperCollectsItsInitsAndNoOtherChild() throws Exception {
        assertCollectsOnlyItsOwn(
                caller(Probes.compile("as-subreaper").toString(), "sh", "-c", "tail -f /dev/null & exec \"$@\"", "sh"));
    }

    @Test
    public void noInitIsLeftToAPidOneThatCollectsNothing() throws Exception {
        Caller caller = caller(underSleepAsPidOne(), List.of());
        HostProcess jvm = caller.jvm();
        HostProcess pidOne = jvm.parent();
        assertThat(pidOne.status("NSpid")).endsWith("\t1");

        assertThat(caller.ask("run-100", "", "true")).isEqualTo("[exit 0:]");
        for (String form : CALLER_FORMS) {
            assertThat(caller.run(form, "true")).isEqualTo("exit 0:");
        }
        assertThat(caller.ask("run", "", "no-such-program")).startsWith("CommandNotFoundException");
        assertThat(caller.ask("start", "", "sleep", "99")).containsOnlyDigits();
        assertThat(caller.ask("kill")).isEqualTo("signal 9 (killed)");
        // This one is let go of, and outlasts the time after which an idle backend would rest.
        assertThat(caller.ask("start", "", "sleep", "10")).containsOnlyDigits();

        eventually(Duration.ofSeconds(25), () -> {
            Thread.sleep(250); // each round costs a full collection
            caller.ask("forget");
            assertThat(pidOne.tree())
                    .filteredOn(process -> !(process.isAlive() && process.name().equals("cage-helper")))
                    .containsExactly(pidOne, jvm);
        });
    }

    @Test
    public void manyDetachedSandboxesTakeFewDescriptorsAndAreAllCollected() throws Exception {
        Caller caller = caller(underSleepAsPidOne(), List.of());
        HostProcess jvm = caller.jvm();
        HostProcess pidOne = jvm.parent();
        assertThat(caller.run("", "true")).isEqualTo("exit 0:");
        int before = jvm.descriptors().size();

        for (int i = 0; i < 50; i++) {
            assertThat(caller.ask("start", "", "sleep", "99")).containsOnlyDigits();
        }
        eventually(() -> {
            caller.ask("forget");
            assertThat(jvm.descriptors()).hasSizeLessThan(before + 25);
        });
        for (HostProcess init : awaitNamed(pidOne, "cage-init", 50)) {
            init.signal("KILL");
        }

        eventually(() ->
                assertThat(pidOne.tree()).extracting(HostProcess::name).doesNotContain("cage-init", "cage-warden"));
    }

    @Test
    public void aJvmThatExitsLeavesSuchAPidOneNoInitThatIsSlowToExit() throws Exception {
        Caller caller = caller(underSleepAsPidOne(), List.of());
        HostProcess jvm = caller.jvm();
        HostProcess pidOne = jvm.parent();

        caller.send("run", "", "sh", "-c", "seq 30000 | xargs touch");
        caller.process().getOutputStream().close();

        assertThat(caller.readLine()).isEqualTo("exit 0:");
        eventually(() -> assertThat(jvm.status("Threads")).isEqualTo("1"));
        assertThat(pidOne.children()).containsExactly(jvm);
    }

    @Test
    public void anInitThatOutlastsItsBundleIsNotLeftAsTheJvmsZombie() throws Exception {
        String script = """
                selected = (backends --use %1$s)
                name = (run --detach sleep 99)
                stopped = (each ($.context bundles) { if { ($it symbolicName) equals cage.backend.%1$s } { $it stop } })
                echo ready
                cat
                """.formatted(backend);
        Caller shell = callerOf(underSleepAsPidOne(), List.of(Run.cageCommand().toString(), "shell", "-c", script));
        HostProcess jvm = shell.jvm();
        HostProcess init = jvm.parent().named("cage-init").get(0);
        HostProcess outermost = init.outermost();
        assertThat(outermost.parent().equals(jvm)).isEqualTo(backend.equals("jnr"));

        init.signal("KILL");

        eventually(() -> assertThat(jvm.children()).doesNotContain(outermost));
    }

    private List<String> underSleepAsPidOne() {
        String script = "exec 3<&0; \"$@\" <&3 & exec sleep infinity";
        return unshared(script, "--pid", "--fork", "--kill-child", "--mount-proc");
    }

    private static void assertCollectsOnlyItsOwn(Caller caller) throws Exception {
        HostProcess jvm = caller.jvm();
        HostProcess foreign = awaitNamed(jvm, "tail", 1).get(0);
        foreign.signal("KILL");

        assertThat(caller.ask("run-100", "", "sh", "-c", "(true &); sleep 0.1")).isEqualTo("[exit 0:]");
        for (String form : CALLER_FORMS) {
            assertThat(caller.run(form, "true")).isEqualTo("exit 0:");
        }
        assertThat(caller.ask("run", "", "no-such-program")).startsWith("CommandNotFoundException");
        assertThat(caller.ask("start", "", "true")).containsOnlyDigits();
        assertThat(caller.ask("start", "tied", "sleep", "99")).containsOnlyDigits();
        assertThat(caller.ask("start", "", "sh", "-c", "cat; sleep 0.2")).containsOnlyDigits();

        eventually(() -> {
            caller.ask("forget");
            assertThat(jvm.tree())
                    .filteredOn(process -> !(process.isAlive() && process.name().equals("cage-helper")))
                    .containsExactly(jvm, foreign);
        });
        assertThat(foreign.state()).isEqualTo("Z");
    }
}
