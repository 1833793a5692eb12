package cage.itest.contract.files;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Command;
import cage.api.Examination;
import cage.api.Limit;
import cage.api.RunResult;
import cage.api.SandboxPolicy;
import cage.api.SandboxPool;
import cage.api.SandboxProcess;
import cage.api.SyscallGroup;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.Test;

/** Hidden and protected paths that exist. */
@NeedsNamespaces("Landlock isolation refuses hide and protect")
public class CoveredPathsContract extends CoveredPathsBase {
    private static final String SEARCH = "grep -rl secret . | sort";

    @Test
    public void aHiddenPathIsEmptyInEveryKindOfMount() throws Exception {
        for (SandboxPolicy.Builder policy : List.of(readOnly(), writable(), copyOnWrite())) {
            assertThat(attempt(policy, SEARCH).lines()).containsExactly("./.env", "./conf/keys/id");

            policy.hide(".env").hide(project.resolve("conf/keys"));
            assertThat(attempt(policy, SEARCH + "; cat .env conf/plain; ls -A conf/keys"))
                    .isEqualTo("plain");
        }
    }

    @Test
    public void andInEitherRoot() throws Exception {
        String script = "for f in /bin/cat /bin/ls; do [ -s $f ] && echo $f; done";
        assertThat(attempt(SandboxPolicy.builder().hide("/bin/cat"), script)).isEqualTo("/bin/ls");

        Path root = busyboxRoot();
        Files.writeString(root.resolve("key"), "secret");
        SandboxPolicy.Builder given = SandboxPolicy.builder().rootfs(root);
        assertThat(attempt(given, "cat /key")).isEqualTo("secret");
        assertThat(attempt(given.hide("/key").hide("/absent"), "cat /key; ls -d /absent /key"))
                .isEqualTo("/key");
    }

    @Test
    public void neitherKindYieldsToWritesRenamesOrRemovals() throws Exception {
        String script = "echo x >.env; chmod 777 .env .git/hooks; mv .env e; ln .env l; echo x >n; mv n .env; rm -f n;"
                + " echo x >.git/hooks/pre-push; echo x >.git/hooks/new; ln .git/hooks/pre-push h; echo x >>h; rm h;"
                + " rm -rf .env .git/hooks conf/keys; mv -T .git/hooks .git/h; mv -T .git g; mv -T conf c;"
                + " mv -T conf/keys conf/k; cat .git/hooks/pre-push";
        String before = snapshot();
        for (SandboxPolicy.Builder policy : List.of(writable(), copyOnWrite())) {
            policy.hide(".env").hide("conf/keys/id").protect(".git/hooks");

            assertThat(attempt(policy, script)).isEqualTo("hook");
            assertThat(snapshot()).isEqualTo(before);
        }
        attempt(writable(), script);
        assertThat(project.toFile().list()).containsExactlyInAnyOrder("c", "e", "g");
    }

    @Test
    public void filesStillMoveAndLinkAcrossTheFoldersOnTheWay() throws Exception {
        assumeProgram("perl");
        for (SandboxPolicy.Builder policy : List.of(writable(), copyOnWrite())) {
            String script =
                    "echo 1 >n; perl -e 'print rename(\"n\", \"conf/keys/n\"), link(\"conf/keys/n\", \".git/n\")';"
                            + " rm conf/keys/n .git/n";

            assertThat(attempt(policy.hide("conf/keys/id").protect(".git/hooks"), script))
                    .isEqualTo("11");
        }
    }

    @Test
    public void removingTheParentListsAndRemovesOnlyTheRest() throws Exception {
        RunResult result = run(copyOnWrite().hide("conf/keys/id").build(), "rm -rf conf");

        assertThat(changesOf(result)).containsExactly("removed /w/conf/plain");
        result.changes().orElseThrow().apply();
        assertThat(project.resolve("conf/keys/id")).hasContent("secret");
        assertThat(project.resolve("conf/plain")).doesNotExist();
    }

    @Test
    public void aLinkStaysAndWhatItLeadsToIsCovered() throws Exception {
        // The second leads nowhere inside, where the project has another name.
        onHost("cd p; rm .env; ln -s conf/keys/id .env; mv .git/hooks scripts; ln -s \"$PWD/scripts\" .git/hooks");
        String script =
                SEARCH + "; cat .env; ln -sfn conf/plain .env; rm .git/hooks; echo x >scripts/new; mv scripts s";
        String before = snapshot();
        for (SandboxPolicy.Builder policy : List.of(writable(), copyOnWrite())) {
            assertThat(attempt(policy.hide(".env").protect(".git/hooks"), script))
                    .isEmpty();
            assertThat(snapshot()).isEqualTo(before);
        }
        assertThat(attempt(writable(), script)).contains("secret");
        assertThat(project.resolve("s/new")).exists();
    }

    @Test
    public void everyMountOfTheSameFolderIsCovered() throws Exception {
        SandboxPolicy.Builder policy =
                readOnly().writable(scratch, "/all").copyOnWrite(project.resolve("conf"), "/conf");
        String script =
                "grep -rl secret /w/conf /all/p/conf /conf | wc -l; touch /all/p/.git/hooks/new; mv /all/p /all/q";
        String before = snapshot();

        assertThat(attempt(policy.build().toBuilder().hide("conf/keys").protect(".git/hooks"), script))
                .isEqualTo("0");
        assertThat(snapshot()).isEqualTo(before);
        assertThat(attempt(policy, script)).isEqualTo("3");
        assertThat(scratch.resolve("q/.git/hooks/new")).exists();
    }

    @Test
    public void andSoIsTheDefaultRootWhereItShowsTheFolder() throws Exception {
        SandboxPolicy.Builder policy = SandboxPolicy.builder().readOnly(Path.of("/bin"), "/tools");
        String script = "for f in /tools/cat /bin/cat /bin/ls; do [ -s $f ] && echo $f; done";

        assertThat(attempt(policy.hide("/tools/cat"), script)).isEqualTo("/bin/ls");
    }

    @Test
    public void andEveryHardLinkToAFile() throws Exception {
        onHost("cp -al p twin; cd p; ln .env conf/env; ln .git/hooks/pre-push push");
        for (SandboxPolicy.Builder policy : List.of(readOnly(), writable(), copyOnWrite())) {
            policy.readOnly(scratch.resolve("twin/.env"), "/env").hide(".env").protect(".git/hooks/pre-push");

            assertThat(attempt(policy, "cat /env; echo x >push; " + SEARCH)).isEqualTo("./conf/keys/id");
            assertThat(project.resolve(".git/hooks/pre-push")).hasContent("hook");
        }
    }

    @Test
    public void theFoldersBetweenTwoMountsStayToo() throws Exception {
        Path other = Files.createDirectories(scratch.resolve("other/hooks")).getParent();
        SandboxPolicy.Builder policy = writable().writable(other, "/w/conf/keys");
        String script = "mv conf c && echo moved";

        assertThat(attempt(policy.build().toBuilder().protect("conf/keys/hooks"), script))
                .isEmpty();
        assertThat(attempt(policy, script)).isEqualTo("moved");
        assertRefused(policy.protect("/w/conf/keys/hooks"), "keep /w/conf/keys", "mount point");
    }

    @Test
    public void coversAndMountsCanLieInAProtectedFolder() throws Exception {
        SandboxPolicy.Builder policy =
                writable().protect(".").hide(".env").hide("absent").tmpfs("/w/conf/keys");
        String before = snapshot();

        assertThat(attempt(policy, "cat .env; touch new; echo own >conf/keys/t; cat conf/keys/t conf/plain"))
                .isEqualTo("own\nplain");
        assertThat(snapshot()).isEqualTo(before);
    }

    @Test
    public void aHostThatBaresAPathInABindEndsTheSandbox() throws Exception {
        List<String> edits = List.of(
                "echo secret >new; mv new .env",
                "mv .env old; echo secret >.env",
                "rm .env; echo secret >.env",
                "mv conf c; cp -r c conf",
                "mv .git/hooks h; mkdir .git/hooks");
        for (String edit : edits) {
            SandboxProcess sandbox = startUp(
                    writable()
                            .hide(".env")
                            .hide("conf/keys/id")
                            .protect(".git/hooks")
                            .build(),
                    "echo up; sleep 600");
            onHost("cd p; " + edit);

            assertThat(sandbox.await().limit()).as(edit).contains(Limit.REPLACED_PATH);
        }
    }

    @Test
    public void otherWorkOfTheHostDoesNot() throws Exception {
        SandboxProcess sandbox = startUp(
                writable().hide(".env").protect(".git/hooks").build(), "echo up; read go; cat .env .git/hooks/*");
        onHost("cd p; echo more >>.env; mv conf c; cd .git/hooks; echo new >n; mv n pre-push");
        sandbox.getOutputStream().close();

        assertThat(sandbox.inputReader().lines()).containsExactly("new");
        assertThat(sandbox.await().succeeded()).isTrue();
    }

    @Test
    public void aCopyOnWriteFolderKeepsItsCoversWhateverTheHostReplaces() throws Exception {
        SandboxProcess sandbox = startUp(
                copyOnWrite().hide(".env").hide("absent").protect(".git/hooks").build(),
                "echo up; read go; ls -l >/dev/null; cat .env absent; touch .git/hooks/new; echo done");
        onHost("cd p; echo secret >n; mv n .env; echo secret >absent; rm -r .git/hooks; mkdir .git/hooks");
        sandbox.getOutputStream().close();

        assertThat(sandbox.inputReader().lines()).containsExactly("done");
        assertThat(sandbox.await().succeeded()).isTrue();
        assertThat(closing(sandbox.changes().orElseThrow()).list()).isEmpty();
    }

    @Test
    public void butAFolderThatTheHostRenamesWouldTakeThemAlongAndEndsTheSandbox() throws Exception {
        SandboxProcess sandbox = startUp(copyOnWrite().hide("conf/keys/id").build(), "echo up; sleep 600");
        onHost("cd p; mv conf c");

        assertThat(sandbox.await().limit()).contains(Limit.REPLACED_PATH);
    }

    @Test
    public void aPoolCoversWhatTheHostHasNow() throws Exception {
        for (SandboxPolicy.Builder policy : List.of(readOnly(), writable(), copyOnWrite())) {
            onHost("cd p; ln -sfn conf/plain link");
            try (SandboxPool pool =
                    launcher.prepare(policy.hide(".env").hide("link").build(), 1)) {
                assertThat(readIn(pool)).isEqualTo("secret\n");
                assertThat(pool.misses()).isZero();
                eventually(() -> assertThat(pool.waiting()).isOne());
                onHost("cd p; echo secret >n; mv n .env; ln -sfn conf/keys/id link");

                assertThat(readIn(pool)).isEqualTo("plain\n");
            }
        }
    }

    @Test
    public void whatCannotBeKeptIsRefusedByName() throws Exception {
        assertRefused(writable().hide("/tmp/key"), "hide /tmp/key: it lies in no folder");
        assertRefused(SandboxPolicy.builder().writable(project).protect(".git"), "protect .git", "chdir");
        assertRefused(writable().hide("conf").tmpfs("/w/conf/keys"), "the mount at /w/conf/keys lies in it");
        assertRefused(writable().protect(".git").writable(project.resolve(".git/hooks"), "/h"), "/h shows a part");
        assertRefused(copyOnWrite().hide(".env").allowSyscalls(SyscallGroup.NAMESPACES), "allow-syscalls namespaces");
        assertRefused(writable().hide(".env").pidNamespace(false), "hide and protect need a PID namespace");
        onHost("cd p; ln -s loop loop; ln -s conf/../.git round");
        assertRefused(writable().hide("loop"), "too many levels of links");
        assertRefused(writable().protect("round"), "has .. after a name");
        if (!Run.isRoot()) {
            onHost("cd p; ln .env conf/keys/twin; chmod a-r conf/keys");
            assertRefused(writable().hide(".env"), "other hard links", "conf/keys cannot be searched");
            onHost("chmod u+r p/conf/keys");
        }
    }

    @Test
    public void aNestedNamespaceCannotLiftACoverInAReadOnlyBind() throws Exception {
        assumeProgram("unshare");
        SandboxPolicy.Builder policy = readOnly().allowSyscalls(SyscallGroup.NAMESPACES);
        String script = "unshare -Urm sh -c 'umount .env; mount --bind /w /tmp; cat .env /tmp/.env; echo done'";

        assertThat(attempt(policy, script)).isEqualTo("secret\nsecret\ndone");
        assertThat(attempt(policy.hide(".env"), script)).isEqualTo("done");
    }

    @Test
    public void doctorNamesThePolicyAndSuggestsNothing() throws Exception {
        Examination report = launcher.examine(
                writable().hide("conf").protect(".git/hooks").build(),
                sh("cat conf/plain; echo x >.git/hooks/new").build());

        assertThat(report.findings().stream()
                        .filter(finding -> !finding.minor())
                        .map(finding -> finding.subject() + ": " + finding.detail()))
                .containsExactlyInAnyOrder("/w/conf: the policy hides it", "/w/.git/hooks: the policy protects it");
        assertThat(report.suggestions()).isEmpty();
    }

    private String readIn(SandboxPool pool) throws Exception {
        RunResult result = pool.run(Command.of("cat", ".env", "conf/plain", "conf/keys/id"));
        result.changes().ifPresent(this::closing);
        return result.stdoutText();
    }

    private void assertRefused(SandboxPolicy.Builder policy, String... words) throws Exception {
        assertThat(refusal(policy.build(), sh(":"))).hasMessageContainingAll(words);
    }
}
