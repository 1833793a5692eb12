package cage.itest.contract.names;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import cage.api.Command;
import cage.api.NoSuchSandboxException;
import cage.api.SandboxInfo;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.itest.control.ControlBase;
import cage.itest.control.Pids;
import cage.itest.harness.Run;
import cage.itest.model.Caller;
import cage.itest.model.HostProcess;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.Test;

/** What a name is, and who sees it. */
public class NameFormContract extends ControlBase {
    @Test
    public void aNameIsAnAbstractSocketThatTheSupervisorHoldsUnderTheCallersUid() throws Exception {
        String name = uniqueName();
        assertThat(NameSockets.bound(name)).isEmpty();

        // Only a user namespace can give the command another uid inside.
        SandboxPolicy policy =
                Run.isLandlock() ? DEFAULTS : SandboxPolicy.builder().user(7, 7).build();

        SandboxProcess sandbox = closing(launcher.start(name, policy, IDLE));

        assertThat(sandbox.name()).isEqualTo(name);
        assertThat(NameSockets.bound(name))
                .containsExactlyInAnyOrder(NameSockets.address(name), NameSockets.infoAddress(name));
        assertThat(NameSockets.peer(NameSockets.address(name))).isEqualTo(Long.toString(sandbox.pid()));
    }

    @Test
    public void aSandboxWithoutAGivenNameGetsOneOfItsOwn() throws Exception {
        Set<String> names = new HashSet<>();
        for (SandboxProcess sandbox : atOnce(8, () -> closing(launcher.start(DEFAULTS, IDLE)))) {
            assertThat(sandbox.name()).matches("[A-Za-z0-9][A-Za-z0-9._-]{0,63}");
            assertThat(directory().inspect(sandbox.name()).pid()).hasValue(sandbox.pid());
            names.add(sandbox.name());
        }
        assertThat(names).hasSize(8);
    }

    @Test
    public void aNameMayHave64CharactersOfEveryAllowedKind() throws Exception {
        String name = ("0" + uniqueName() + "AZaz09._-".repeat(8)).substring(0, 64);
        SandboxProcess sandbox = idle(name);

        assertThat(listed(name)).extracting(SandboxInfo::state).containsExactly(SandboxInfo.State.RUNNING);
        directory().kill(name);
        assertThat(endOf(sandbox).killed()).isTrue();
    }

    @Test
    public void anyOtherNameIsRefusedAndNothingRuns() throws Exception {
        SandboxPolicy policy = sharingScratch().build();
        Command touch = Command.of("touch", "ran");
        SandboxPool pool = closing(launcher.prepare(policy, 1));

        for (String name : List.of("", "x".repeat(65), ".a", "-a", "_a", "a/b", "a b", "a\n", "a\0b", "é", "٣")) {
            assertThatIllegalArgumentException().isThrownBy(() -> launcher.start(name, policy, touch));
            assertThatIllegalArgumentException().isThrownBy(() -> launcher.run(name, policy, touch));
            assertThatIllegalArgumentException().isThrownBy(() -> launcher.open(name, policy));
            assertThatIllegalArgumentException().isThrownBy(() -> pool.start(name, touch));
        }

        assertThat(scratch).isEmptyDirectory();
        launcher.run(uniqueName(), policy, touch);
        assertThat(scratch.resolve("ran")).exists();
    }

    @Test
    public void namesThatStartAlikeNeverMix() throws Exception {
        String a = uniqueName() + "a";
        List<SandboxProcess> alive = new ArrayList<>();
        for (String suffix : List.of("", ".b", ".info", "B", "b")) {
            alive.add(idle(a + suffix));
        }

        while (!alive.isEmpty()) {
            assertThat(listed(a))
                    .extracting(SandboxInfo::name, info -> info.pid().orElseThrow())
                    .isEqualTo(alive.stream()
                            .map(each -> tuple(each.name(), each.pid()))
                            .toList());
            SandboxProcess first = alive.remove(0);
            directory().kill(first.name());
            assertThat(endOf(first).killed()).isTrue();
            assertThatThrownBy(() -> directory().kill(first.name())).isInstanceOf(NoSuchSandboxException.class);
        }
    }

    @Test
    public void theSecondSocketIsNoName() throws Exception {
        SandboxProcess sandbox = idle(uniqueName());

        assertThatThrownBy(() -> directory().kill(sandbox.name() + "/info"))
                .isInstanceOfAny(IllegalArgumentException.class, NoSuchSandboxException.class);

        assertThat(directory().inspect(sandbox.name()).pid()).hasValue(sandbox.pid());
    }

    @Test
    public void anUnknownNameIsAnErrorThatNamesIt() {
        String name = uniqueName();
        List<ThrowingCallable> uses = List.of(
                () -> directory().inspect(name),
                () -> directory().terminate(name),
                () -> directory().kill(name),
                () -> directory().exec(name, TRUE));

        for (ThrowingCallable use : uses) {
            assertThatThrownBy(use).isInstanceOf(NoSuchSandboxException.class).hasMessageContaining(name);
        }
    }

    @Test
    public void anotherJvmOnTheOtherBackendSharesTheNames() throws Exception {
        SandboxProcess sandbox = idle(uniqueName());
        Caller other = jvmOnTheOtherBackend();

        assertThat(other.ask("list", sandbox.name())).isEqualTo("[running]");
        assertThat(other.ask("start", sandbox.name(), "true")).startsWith("NameInUseException");
        assertThat(other.ask("kill", sandbox.name())).isEqualTo("done");
        assertThat(endOf(sandbox).killed()).isTrue();
    }

    @Test
    public void anotherNetworkNamespaceHasNamesOfItsOwn() throws Exception {
        assumeProgram("unshare");
        SandboxProcess sandbox = idle(uniqueName());
        Caller other = otherJvm("unshare", "--map-current-user", "--net");

        assertThat(other.ask("list", sandbox.name())).isEqualTo("[]");
        assertThat(other.ask("kill", sandbox.name())).startsWith("NoSuchSandboxException");
        assertThat(directory().inspect(sandbox.name()).pid()).hasValue(sandbox.pid());
    }

    @Test
    public void aNameOutlivesItsJvmAndTheJvmsHelper() throws Exception {
        String name = nameKilledAfterwards();
        Caller other = otherJvm();
        long pid = pidIn(other.ask("start", name, "sleep 300"));
        List<Long> helpers = Pids.helpersOf(other);

        kill(other);

        eventually(() -> assertThat(helpers).noneMatch(Pids::isRunning));
        assertThat(directory().inspect(name).state()).isEqualTo(SandboxInfo.State.RUNNING);
        assertThat(directory().inspect(name).pid()).hasValue(pid);
        assertThat(HostProcess.of(pid).status("Threads")).isEqualTo("1");
    }
}
