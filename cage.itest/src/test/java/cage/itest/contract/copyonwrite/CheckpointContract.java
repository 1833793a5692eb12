package cage.itest.contract.copyonwrite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Change;
import cage.api.Changes;
import cage.api.Command;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import org.junit.Test;

/** Checkpoints of a workspace, between sandboxes and between the steps of one. */
@NeedsNamespaces("Landlock isolation refuses copy-on-write")
public class CheckpointContract extends WorkspaceBase {
    private static final List<String> PATHS =
            List.of("a", "b", "d", "d/c", "d/e", "d/e/f", "d/e/g", "n", "n/m", "n/m/o");
    private static final List<String> MOVES = List.of(
            "echo $R >>$P",
            "echo $R >$P",
            "sed -i s/^/$R/ $P",
            ": >$P",
            "rm -rf $P",
            "rm -rf $P; mkdir $P",
            "rm -rf $P; echo $R >$P",
            "mkdir -p $P",
            "mv -T $P $Q",
            "ln $P $Q",
            "ln -sT ../nowhere//$R/ $P",
            "chmod 555 $P",
            "chmod 750 $P",
            "chmod 0 $P",
            "touch -h -d @$R $P");

    @Test
    public void aRollbackUndoesAStepAndTheServerGoesOn() throws Exception {
        SandboxProcess sandbox = open();
        SandboxProcess server = closing(sandbox.exec(Command.of("sh", "-c", "cd d; while read f; do cat $f; done")));
        Changes changes = sandbox.changes().orElseThrow();
        step(sandbox, "echo good >d/c");
        changes.checkpoint("good");
        String good = view(sandbox);

        step(sandbox, "echo bad >d/c; " + EDIT);
        changes.rollback("good");

        assertThat(view(sandbox)).isEqualTo(good);
        assertThat(names(changes.list())).containsExactly("modified /w/d/c");
        server.getOutputStream().write("c\n".getBytes(UTF_8));
        server.getOutputStream().flush();
        assertThat(server.inputReader().readLine()).isEqualTo("good");
        step(sandbox, "echo more >>d/c; echo more >>b");
        assertUntouched();
    }

    @Test
    public void aServerThatLogsIntoANewFolderDoesNotStopIt() throws Exception {
        SandboxProcess sandbox = open();
        workspace().checkpoint("start");
        step(sandbox, "echo A >a; mkdir logs");
        SandboxProcess server = closing(
                sandbox.exec(Command.of("sh", "-c", "echo up; while echo line >>logs/log; do sleep 0.001; done 2>&-")));
        assertThat(server.inputReader().readLine()).isEqualTo("up");

        workspace().rollback("start");

        assertThat(step(sandbox, "cat a; ls")).isEqualTo("a\na\nb\nd\n");
    }

    @Test
    public void anyStateComesBackInOneSandboxAndInMany() throws Exception {
        onHost("mkdir d/e; echo f >d/e/f; ln -s f d/e/g");
        Random random = new Random(Run.uid());
        Map<String, String> views = new LinkedHashMap<>();
        Map<String, List<String>> lists = new HashMap<>();
        step("true");
        Changes changes = workspace();
        SandboxProcess sandbox = null;
        StringBuilder story = new StringBuilder();
        for (int round = 0; round < Integer.getInteger("cage.itest.rounds", 30); round++) {
            if (round % 5 == 0 && sandbox != null) {
                sandbox.close();
                sandbox = null;
            } else if (round % 5 == 2) {
                sandbox = open();
            }
            String label = "step " + round;
            views.put(label, view(sandbox));
            lists.put(label, names(changes.list()));
            changes.checkpoint(label);
            String script = randomStep(random);
            step(sandbox, script);
            story.append(label + (sandbox == null ? "" : ", live") + ": " + script + "\n");
            if (random.nextInt(3) > 0) {
                String earlier = "step " + random.nextInt(round + 1);
                story.append("back to " + earlier + "\n");
                changes.rollback(earlier);
                assertThat(view(sandbox)).as("%s", story).isEqualTo(views.get(earlier));
                assertThat(names(changes.list())).as("%s", story).isEqualTo(lists.get(earlier));
                assertThat(changes.since(earlier)).as("%s", story).isEmpty();
            }
        }
        assertThat(changes.conflicts()).isEmpty();
        assertThat(changes.checkpoints()).containsExactlyElementsOf(views.keySet());
    }

    @Test
    public void sinceListsWhatAProgramWouldSeeChange() throws Exception {
        step("echo A >a; echo same >s; ln -s a l; echo x >x");
        Changes changes = workspace();
        changes.checkpoint("before");

        step("echo AA >a; echo same >s; ln -sf b l; chmod +x x; rm -r d; echo B >b; echo N >n");

        List<Change> since = changes.since("before");
        assertThat(names(since))
                .containsExactly(
                        "modified /w/a",
                        "modified /w/b",
                        "removed /w/d",
                        "removed /w/d/c",
                        "modified /w/l",
                        "added /w/n",
                        "modified /w/x");
        assertThat(text(changes.openAt("before", "/w/a")) + text(changes.open("/w/a")))
                .isEqualTo("A\nAA\n");
        assertThat(text(changes.openAt("before", "/w/d/c"))).isEqualTo("c\n");
        assertThat(since.get(4).before().flatMap(Change::linkTarget)).contains("a");
        assertThat(since.get(6).executable()).isTrue();
        assertThat(since.get(6).before().map(Change::executable)).contains(false);
    }

    @Test
    public void whatARollbackGaveBackToTheHostIsNoConflict() throws Exception {
        SandboxProcess sandbox = open();
        Changes changes = workspace();
        changes.checkpoint("start");
        step(sandbox, "echo A >a; rm -r b d");
        changes.rollback("start");
        step(sandbox, "echo N >n");

        onHost("echo host >a; rm b; echo H >d/h");
        assertThat(names(changes.list())).containsExactly("added /w/n");
        changes.checkpoint("later");
        step(sandbox, "touch d/t");
        changes.rollback("later");
        assertThat(names(changes.list())).containsExactly("added /w/n");

        sandbox.close();
        assertThat(step("cat a d/c d/h; ls")).isEqualTo("host\nc\nH\na\nd\nn\n");
        changes.apply();
    }

    @Test
    public void hardLinksHolesAndOddNamesComeBack() throws Exception {
        String show =
                "stat -c '%h %s' one two holes empty void; cat \"$(printf 'a b\\n\\377')\"; test $(stat -c %b holes) -lt 64";
        for (SandboxProcess sandbox : Arrays.asList(open(), null)) {
            String before = step(
                    sandbox,
                    "echo 1 >one; ln -f one two; truncate -s 8M holes; touch empty void; echo odd >\"$(printf 'a b\\n\\377')\"; "
                            + show);
            String label = "odd " + (sandbox == null);
            workspace().checkpoint(label);
            step(sandbox, "rm -r ./*; mkfifo two");

            workspace().rollback(label);

            assertThat(step(sandbox, show)).isEqualTo(before);
            if (sandbox != null) {
                sandbox.close();
            }
        }
    }

    @Test
    public void aWriteThroughAMappingIsSeen() throws Exception {
        needs("python3");
        SandboxProcess sandbox = open();
        SandboxProcess writer = closing(sandbox.exec(Command.of("/usr/bin/python3", "-uc", """
                import mmap, os, sys
                page = mmap.mmap(os.open('a', os.O_RDWR), 0)
                for line in sys.stdin.buffer:
                    page[0] = line[0]
                    print()""")));
        for (String letter : List.of("1", "2")) {
            writer.getOutputStream().write((letter + "\n").getBytes(UTF_8));
            writer.getOutputStream().flush();
            writer.inputReader().readLine();
            workspace().checkpoint(letter);
        }

        workspace().rollback("1");
        workspace().rollback("2");
        assertThat(step(sandbox, "cat a")).isEqualTo("2\n");
    }

    @Test
    public void aStepThatLeftTooMuchToListCanBeUndone() throws Exception {
        for (SandboxProcess sandbox : Arrays.asList(open(), null)) {
            workspace().checkpoint("start");
            step(sandbox, "n=$(printf %0200d 0); mkdir t; for i in $(seq 30); do mkdir u; mv t u/$n; mv u t; done");
            assertThatThrownBy(workspace()::list).hasMessageContaining("longer than");

            workspace().rollback("start");

            assertThat(step(sandbox, "ls")).isEqualTo("a\nb\nd\n");
            if (sandbox != null) {
                sandbox.close();
            }
        }
    }

    @Test
    public void aRollbackThatWouldEndTheSandboxOrLiftAMountWaitsForItsEnd() throws Exception {
        Files.write(host.resolve("big"), new byte[4 << 20]);
        step("true");
        workspace().checkpoint("start");
        step("rm big");
        workspace().checkpoint("small");
        step("echo C >d/c");
        SandboxProcess sandbox = closing(launcher.open(policy().cowSize(1 << 20).build()));
        assertThatThrownBy(() -> workspace().rollback("start")).hasMessageContaining("cow-size. Nothing has changed");
        sandbox.close();

        sandbox = closing(launcher.open(policy().tmpfs("/w/d").build()));
        assertThatThrownBy(() -> workspace().rollback("small")).hasMessageContaining("has a mount on /w/d");
        sandbox.close();

        workspace().rollback("start");
        assertThat(workspace().list()).isEmpty();
    }

    @Test
    public void aLabelStandsForOneStateUntilARollbackLeavesItBehind() throws Exception {
        step("echo 1 >a");
        Changes changes = workspace();
        changes.checkpoint("first: \"naïve\" 100%");
        step("echo 2 >a");
        changes.checkpoint("second");
        changes.checkpoint("second");
        step("echo 3 >a");
        assertThatThrownBy(() -> changes.checkpoint("second")).hasMessageContaining("already");
        assertThatThrownBy(() -> changes.rollback("third")).hasMessageContaining("the newest are second, first");
        assertThatThrownBy(() -> changes.checkpoint("a\nb")).isInstanceOf(IllegalArgumentException.class);

        workspace().rollback("first: \"naïve\" 100%");
        step("echo 4 >a");
        changes.checkpoint("second");
        changes.rollback("second");
        assertThat(step("cat a")).isEqualTo("4\n");
    }

    @Test
    public void aThousandCheckpointsEachTakeOnlyWhatChanged() throws Exception {
        SandboxProcess sandbox = closing(launcher.open(policy().cowSize(2 << 20).build()));
        step(sandbox, "head -c 1M /dev/urandom >big");
        SandboxProcess counter =
                closing(sandbox.exec(Command.of("sh", "-c", "while read n; do echo $n >a; echo; done")));
        Changes changes = workspace();
        for (int i = 0; i < 1000; i++) {
            counter.getOutputStream().write((i + "\n").getBytes(UTF_8));
            counter.getOutputStream().flush();
            counter.inputReader().readLine();
            changes.checkpoint("step-" + i);
        }
        assertThat(store.list().get(0).size()).isLessThan(3 << 20);

        workspace().rollback("step-500");
        assertThat(step(sandbox, "cat a")).isEqualTo("500\n");
        sandbox.close();
        workspace().rollback("step-999");
        assertThat(step("cat a; wc -c <big")).isEqualTo("999\n1048576\n");
    }

    private static String randomStep(Random random) {
        StringJoiner script = new StringJoiner("; ", "exec 2>/dev/null; ", "");
        for (int i = 0; i < 5; i++) {
            script.add("("
                    + MOVES.get(random.nextInt(MOVES.size()))
                            .replace("$P", PATHS.get(random.nextInt(PATHS.size())))
                            .replace("$Q", PATHS.get(random.nextInt(PATHS.size())))
                            .replace("$R", Integer.toString(random.nextInt(10)))
                    + ") || true");
        }
        return script.toString();
    }
}
