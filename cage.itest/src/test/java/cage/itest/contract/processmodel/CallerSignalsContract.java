package cage.itest.contract.processmodel;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.SandboxPolicy;
import cage.itest.harness.KernelLandlock;
import cage.itest.harness.Probes;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.Test;

/** Which of the caller's signals reach the command. */
public class CallerSignalsContract extends ModelBase {
    private static final String CTRL_C = "\003";
    private static final String CTRL_Z = "\032";

    /** The JDK catches this signal as soon as anything uses a channel. */
    private static final long NIO_WAKE_UP = 1L << (62 - 1);

    @Test
    public void onlyTheSupervisorIsInTheCallersGroupAndNotWithANewSession() throws Exception {
        HostProcess jvm = HostProcess.jvm();
        for (SandboxPolicy policy : WITH_AND_WITHOUT_INIT) {
            HostProcess usual = sleeper(policy);
            HostProcess apart = sleeper(policy.toBuilder().newSession(true).build());

            assertThat(usual.session()).isNotEqualTo(jvm.session());
            eventually(() -> assertThat(usual.parent().group()).isEqualTo(jvm.group()));
            assertThat(apart.session()).isNotEqualTo(jvm.session());
            eventually(() -> assertThat(apart.parent().session()).isNotEqualTo(jvm.session()));
        }
    }

    @Test
    public void aSignalToTheGroupOfACallerWithoutATerminalReachesTheCommandOnce() throws Exception {
        Caller caller = caller("setsid");
        caller.ask("outlast-signals");
        Path log = scratch.resolve("log");
        HostProcess init = caller.start(withProbe("print-signals") + " stdout=" + log, "exec ./probe");
        eventually(() -> assertThat(log).hasContent("up"));

        onHost("kill -s INT -- -" + caller.jvm().group());

        eventually(() -> assertThat(log).hasContent("up\nINT"));
        init.children().get(0).signal("USR1");
        eventually(() -> assertThat(log).hasContent("up\nINT\nUSR1"));
    }

    @Test
    public void aTimeoutHoldsWhileTheCallersWholeGroupIsStopped() throws Exception {
        Caller caller = caller("setsid");
        HostProcess command = awaitNamed(caller.start("timeout=PT2S", "exec sleep 99"), "sleep", 1)
                .get(0);
        String group = caller.jvm().group();

        onHost("kill -s STOP -- -" + group);
        try {
            eventually(() -> assertThat(command.isAlive()).isFalse());
        } finally {
            onHost("kill -s CONT -- -" + group);
        }
    }

    @Test
    public void aCommandCannotHaveTheCallersGroupHungUp() throws Exception {
        Caller caller = caller("setsid");

        assertThat(caller.run(withProbe("orphan-group"), "exec ./probe")).doesNotContain("failed");

        assertThat(caller.run("", "echo ran")).isEqualTo("exit 0: ran");
        assertThat(caller.exit()).isZero();
    }

    @Test
    public void theLibraryInstallsNoHandlerAndForwardsNothing() throws Exception {
        Caller caller = caller();
        long caught = caughtSignals(caller.jvm());
        Path log = scratch.resolve("log");
        HostProcess init = caller.start(withProbe("print-signals") + " stdout=" + log, "exec ./probe");
        eventually(() -> assertThat(log).hasContent("up"));
        assertThat(caughtSignals(caller.jvm())).isEqualTo(caught);

        caller.jvm().signal("TERM");

        assertThat(caller.process().waitFor()).isEqualTo(143);
        init.children().get(0).signal("USR1");
        eventually(() -> assertThat(log).hasContent("up\nUSR1"));
    }

    @Test
    public void ctrlCReachesTheCommandOnceUnlessItHasANewSession() throws Exception {
        Caller caller = onTerminal();
        Map<HostProcess, String> expected = new LinkedHashMap<>();
        String withProbe = withProbe("print-signals");
        for (String options : CALLER_FORMS.stream()
                .flatMap(form -> Stream.of(form, form + " new-session"))
                .toList()) {
            HostProcess supervisor = caller.start(withProbe + " " + options, "exec ./probe >" + expected.size());
            Path log = scratch.resolve(Integer.toString(expected.size()));
            eventually(() -> assertThat(log).hasContent("up"));
            expected.put(supervisor.named("probe").get(0), options.contains("new-session") ? "up\n" : "up\nINT\n");
        }
        caller.start("", "trap 'echo saved; exit 3' INT TERM; echo up; sleep 30 & wait");
        assertThat(caller.ask("read")).isEqualTo("up");
        List<HostProcess> helpers = caller.jvm().named("cage-helper");

        caller.type(CTRL_C);

        assertThat(caller.ask("await")).isEqualTo("exit 3");
        assertThat(List.of(caller.ask("read"), caller.ask("read"))).containsExactly("saved", "null");
        assertThat(caller.run("", "echo ran")).isEqualTo("exit 0: ran");
        assertThat(helpers).allMatch(HostProcess::isAlive);
        int index = 0;
        for (Map.Entry<HostProcess, String> probe : expected.entrySet()) {
            Path log = scratch.resolve(Integer.toString(index++));
            probe.getKey().signal("USR1");
            eventually(() -> assertThat(log).hasContent(probe.getValue() + "USR1"));
        }
    }

    @Test
    public void ctrlZStopsTheCommandWithTheCallerAndBothGoOn() throws Exception {
        Caller caller = onTerminal();
        HostProcess init = caller.start("", "exec sleep 99");
        HostProcess command = awaitNamed(init, "sleep", 1).get(0);
        HostProcess jvm = caller.jvm();
        List<HostProcess> helpers = jvm.named("cage-helper");

        caller.type(CTRL_Z);

        eventually(() -> assertThat(List.of(jvm, command)).allMatch(HostProcess::isStopped));
        assertThat(init.state()).isNotEqualTo("T");
        assertThat(helpers).noneMatch(helper -> helper.state().equals("T"));

        onHost("kill -s CONT -- -" + jvm.group());

        eventually(() -> assertThat(command.state()).isEqualTo("S"));
        assertThat(caller.ask("kill")).isEqualTo("signal 9 (killed)");
        assertThat(helpers).allMatch(HostProcess::isAlive);
    }

    @Test
    public void aScriptThatSignalsItsOwnGroupLeavesTheCallerAlone() throws Exception {
        Caller caller = caller("setsid");

        assertThat(caller.run("", "trap 'kill 0' EXIT; echo ran")).isEqualTo("signal 15: ran");
        assertThat(caller.run("new-session", "trap 'kill 0' EXIT; echo ran")).isEqualTo("signal 15: ran");

        assertThat(caller.exit()).isZero();
    }

    @Test
    public void underATerminalKillZeroNeedsScopesOrANewSession() throws Exception {
        boolean scopes = KernelLandlock.hasScopes();
        Caller caller = onTerminal();
        String script = "kill -s URG 0 2>/dev/null && echo sent || echo refused";

        // The init of a Landlock sandbox sends the signal itself, to members alone.
        assertThat(caller.run("", script)).endsWith(scopes || Run.isLandlock() ? "sent" : "refused");
        assertThat(caller.run("new-session", script)).endsWith("sent");
    }

    private Caller onTerminal() throws Exception {
        Caller caller = caller(Probes.compile("stdio-on").toString(), "terminal");
        caller.ask("outlast-signals");
        return caller;
    }

    private String withProbe(String name) throws Exception {
        Files.copy(Probes.compile(name), scratch.resolve("probe"));
        return sharingScratchOptions();
    }

    private HostProcess sleeper(SandboxPolicy policy) throws Exception {
        return awaitNamed(HostProcess.of(start(policy, Command.builder("sleep", "99"))), "sleep", 1)
                .get(0);
    }

    private static long caughtSignals(HostProcess process) {
        return Long.parseUnsignedLong(process.status("SigCgt"), 16) & ~NIO_WAKE_UP;
    }
}
