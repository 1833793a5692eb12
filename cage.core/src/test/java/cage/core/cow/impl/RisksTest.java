package cage.core.cow.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import cage.api.Change;
import cage.api.Changes;
import cage.api.RiskyChangeException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RisksTest extends OverlayFixture {
    private static final String USER = "git config user.name 'A B'; git config user.email a@example.com; ";

    @BeforeEach
    void makeRepository() throws Exception {
        assumeTrue(new ProcessBuilder("sh", "-c", "command -v git").start().waitFor() == 0, "needs git");
        onHost("git init -q; git config core.pager less; mkdir d");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            : | echo x >.git/hooks/pre-commit | .git/hooks/pre-commit git-hook
            echo x >.git/hooks/pre-push | chmod +x .git/hooks/pre-push | .git/hooks/pre-push git-hook
            : | rm -r .git/hooks; ln -s ../d .git/hooks | .git/hooks git-hook
            : | git init -q --bare d/r; echo x >d/r/hooks/update | d/r/hooks/update git-hook
            git config core.hooksPath d | echo x >d/pre-commit | d/pre-commit git-hook
            git config core.hooksPath d/_ | echo x >d/pre-commit | d/pre-commit git-hook
            git init -q --separate-git-dir ../g; git config core.hooksPath d | echo x >d/pre-commit | d/pre-commit git-hook
            echo x >s; ln -s ../../s .git/hooks/pre-commit | echo y >s | s git-hook
            ln -s ../../s .git/hooks/pre-commit | echo y >s | s git-hook
            : | git config core.fsmonitor ./x | .git/config git-setting
            : | git config core.pager ./x | .git/config git-setting
            : | git config include.path ../x | .git/config git-setting
            : | git config filter.a.clean ./x | .git/config git-setting
            : | git remote add o ext::./x | .git/config git-setting
            : | echo '[core] fsmonitor = ./x' >>.git/config | .git/config git-setting
            : | printf '%s\\n' '[user]' 'name = \\' '[color]' 'ui = x' >>.git/config | .git/config git-setting
            : | git init -q d; git -C d config alias.st '!./x' | d/.git/config git-setting
            : | echo 'gitdir: ../x' >d/.git | d/.git git-setting
            : | echo ../d >.git/commondir | .git/commondir git-setting
            git config include.path ../shared | git config -f shared core.editor ./x | shared git-setting
            mkdir d/objects d/refs; echo x >d/config | cp .git/HEAD d | d/HEAD git-setting
            : | ln -s /root/.ssh/id_rsa l | l outside-link
            : | ln -s ../../x d/l | d/l outside-link
            : | ln -s . a; ln -s a/../x l | l outside-link
            : | ln -s /usr/../etc/shadow l | l outside-link
            ln -s .. up | ln -s up/x l | l outside-link
            """)
    void aRiskyChangeWaitsForTrust(String before, String script, String risk) throws Exception {
        onHost(before);
        String untouched = describe(host);
        String expected = describeCopyAfter(script);

        try (Changes changes = inOverlay(script)) {
            assertThat(risks(changes)).containsExactly("/w/" + risk);
            assertThatThrownBy(changes::apply)
                    .isInstanceOf(RiskyChangeException.class)
                    .hasMessageContaining("/w/" + risk.substring(0, risk.indexOf(' ')));
        }
        assertThat(describe(host)).isEqualTo(untouched);

        try (Changes changes = store.open(NAME)) {
            assertThatThrownBy(changes.trust(change -> false)::apply).isInstanceOf(RiskyChangeException.class);
            changes.apply(change -> change.risk().isEmpty());
            changes.trust(change -> change.risk().isPresent()).apply();
        }
        assertThat(describe(host)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                USER + "echo x >x; git add x; git commit -qm x; git checkout -qb topic; git gc -q",
                "cd d; git init -q; " + USER + "git commit -qm x --allow-empty; git clone -q . ../clone",
                "git remote add origin https://example.com/a.git; git remote add o git@example.com:a.git",
                "git config --unset core.pager; rm -r .git/hooks; mkdir d/hooks; echo x | tee d/hooks/x d/config",
                "ln -s /usr/bin/env e; ln -s ../e d/up; ln -s d//./ down; ln -s /w/d inside; ln -s absent dangling"
            })
    void ordinaryWorkIsNotRisky(String script) throws Exception {
        Changes changes = inOverlay(script);

        assertThat(changes.list()).isNotEmpty();
        assertThat(risks(changes)).isEmpty();
    }

    @Test
    void aFurtherWorkTreeHasTheHooksOfItsRepository() throws Exception {
        onHost(USER + "git commit -qm x --allow-empty; git config core.hooksPath h; git worktree add -q ../further");
        host = dir.resolve("further");

        assertThat(risks(inOverlay("mkdir h; echo x | tee h/pre-commit x")))
                .containsExactly("/w/h/pre-commit git-hook");
    }

    @Test
    void theUsersOwnSettingsCanNameTheHooks() throws Exception {
        sh(dir, "git config -f .gitconfig core.hooksPath d");
        try (Changes changes = inOverlay("git init -q r; mkdir r/d; echo x | tee d/pre-commit r/d/pre-commit")) {
            changes.keep();
        }
        List<String> words = new ArrayList<>(List.of("env", "HOME=" + dir));
        words.addAll(java(StoppedApplyTest.Applier.class, "-1"));

        assertThat(new ProcessBuilder(words).start().getErrorStream())
                .asString(UTF_8)
                .contains("/w/d/pre-commit (git-hook), /w/r/d/pre-commit (git-hook)");
    }

    @Test
    void aConfigurationSavedOnWindowsIsReadTheSame() throws Exception {
        Changes changes = inOverlay("printf '\\357\\273\\277[user]\\r\\n\\tname = A\\r\\n' >.git/config");

        assertThat(risks(changes)).isEmpty();
    }

    @Test
    void aLinkMayLeadToWhatTheSandboxSaw() throws Exception {
        Layers layers = create();
        layers.markStart(NAME, List.of(dir.resolve("seen")), Long.MAX_VALUE);
        inOverlay(layers, "ln -s ../seen/x a; ln -s ../seen2/x b");

        assertThat(risks(layers.changes())).containsExactly("/w/b outside-link");
        assertThat(layers.changes().list().get(0).linkTarget()).contains("../seen/x");
        assertThat(layers.changes().list().get(0).type()).isEqualTo(Change.Type.LINK);
    }

    private static List<String> risks(Changes changes) throws IOException {
        return changes.list().stream()
                .flatMap(change -> change.risk().map(risk -> change.path() + " " + risk).stream())
                .toList();
    }
}
