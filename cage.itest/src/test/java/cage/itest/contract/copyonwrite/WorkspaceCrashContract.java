package cage.itest.contract.copyonwrite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.Assume.assumeTrue;

import cage.api.SandboxProcess;
import cage.itest.harness.ChildJvm;
import cage.itest.harness.NeedsNamespaces;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.junit.Test;

/** A workspace whose JVM is killed, or whose machine loses power. */
@NeedsNamespaces("Landlock isolation refuses copy-on-write")
public class WorkspaceCrashContract extends WorkspaceBase {
    private static final String FILL = "mkdir -p many; for i in $(seq 600); do echo $i %s >many/$i; done";

    @Test
    public void aKilledCheckpointLeavesTheWorkAndTheOtherCheckpoints() throws Exception {
        step("echo A >a");
        String first = view(null);
        workspace().checkpoint("first");
        step(FILL.formatted("new"));
        String second = view(null);

        killWhen(() -> Files.size(kept("checkpoint.new/content")) > 0, "open:", "checkpoint:second");

        assertThat(view(null)).isEqualTo(second);
        workspace().checkpoint("second");
        workspace().rollback("first");
        assertThat(view(null)).isEqualTo(first);
        workspace().rollback("second");
        assertThat(view(null)).isEqualTo(second);
    }

    @Test
    public void aKilledRollbackIsFinishedByWhoeverComesNext() throws Exception {
        step(FILL.formatted("good") + "; chmod 555 many");
        String good = view(null);
        workspace().checkpoint("good");

        for (List<String> first : List.of(List.<String>of(), List.of("open:"))) {
            step("chmod 755 many; rm -r many d; echo bad >a");
            String[] orders =
                    Stream.concat(first.stream(), Stream.of("rollback:good")).toArray(String[]::new);

            killWhen(() -> holdsAnything(kept("0/upper/many")), orders);

            assertThat(view(null)).isEqualTo(good);
            assertThat(workspace().since("good")).isEmpty();
        }
    }

    @Test
    public void butNotOverWhatTheSandboxHasWrittenSince() throws Exception {
        SandboxProcess sandbox = open();
        step(sandbox, FILL.formatted("good"));
        String good = view(sandbox);
        workspace().checkpoint("good");
        do {
            step(sandbox, "rm -rf many");
            killWhen(() -> holdsAnything(kept("0/upper/many")), "rollback:good");
        } while (Files.notExists(kept("rollback-1-open")));

        step(sandbox, "echo precious >later");

        assertThatThrownBy(workspace()::list).hasMessageContaining("a rollback to \"good\" was cut short");
        workspace().checkpoint("saved");
        workspace().rollback("good");
        assertThat(view(sandbox)).isEqualTo(good);
        workspace().rollback("saved");
        assertThat(step(sandbox, "cat later")).isEqualTo("precious\n");
    }

    @Test
    public void aKilledDiscardOfAPartDropsNoMore() throws Exception {
        manyFiles();
        step("rm -r old; echo A >a");

        killWhen(() -> holdsAnything(kept("0/upper/old")), "discard:/w/old/7");

        assertThat(step("cat a old/*")).isEqualTo("A\n7\n");
        assertThat(workspace().list()).hasSize(MANY);
    }

    @Test
    public void aCheckpointOutlivesALossOfPower() throws Exception {
        assumeRoot();
        String probe = "truncate -s 64M ../disk; mkfs.ext4 -q ../disk; unshare -m mount -o loop ../disk " + layers;
        assumeTrue(
                "needs a loop device",
                onHost("(" + probe + ") && echo mounted || true").endsWith("mounted\n"));

        // A copy of the disk has what the kernel had written at that moment.
        onDisk(
                "disk",
                "open:",
                "step:echo one >a; rm b; mkdir new; seq 9999 >new/n",
                "checkpoint:one",
                "step:echo two >a",
                "checkpoint:two",
                "step:seq 99 >unsynced",
                "host:cp --sparse=always ../disk ../after");

        assertThat(onDisk("after", "open:", "step:echo; cat a; wc -l <new/n", "rollback:one", "step:cat a; ls"))
                .endsWith("\ntwo\n9999\none\na\nd\nnew\ndone\n");
    }

    private Path kept(String path) {
        return layers.resolve("kept-" + NAME).resolve(path);
    }

    private List<String> agent(String... orders) {
        String[] arguments =
                Stream.concat(Stream.of(host.toString()), Stream.of(orders)).toArray(String[]::new);
        return ChildJvm.command(List.of("-D" + LAYERS_PROPERTY + "=" + layers), WorkspaceAgent.class, arguments);
    }

    private String onDisk(String image, String... orders) throws Exception {
        String mount = "mount -o loop ../" + image + " " + layers + "; chmod 700 " + layers;
        return onHost("unshare -m sh -ec '" + mount + "; exec \"$@\"' sh " + ChildJvm.line(agent(orders)));
    }

    /** Kills an agent as soon as it has got to a point, or has ended just after. */
    private void killWhen(Callable<Boolean> reached, String... orders) throws Exception {
        Process agent = spawn(new ProcessBuilder(agent(orders)).redirectError(ProcessBuilder.Redirect.INHERIT));
        while (agent.isAlive() && !holds(reached)) {
            Thread.sleep(1);
        }
        assertThat(agent.destroyForcibly().waitFor()).isIn(0, 128 + 9);
        if (orders[0].equals("open:")) {
            eventually(() -> assertThat(store.list().get(0).holder()).isEmpty());
        }
    }

    private static boolean holdsAnything(Path folder) {
        String[] names = folder.toFile().list();
        return names != null && names.length > 0;
    }

    private static boolean holds(Callable<Boolean> condition) throws Exception {
        try {
            return condition.call();
        } catch (NoSuchFileException notYet) {
            return false;
        }
    }
}
