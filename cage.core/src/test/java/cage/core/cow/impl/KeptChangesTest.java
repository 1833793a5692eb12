package cage.core.cow.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.ChangeConflictException;
import cage.api.ChangeStore;
import cage.api.Changes;
import cage.api.NoSuchSandboxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class KeptChangesTest extends OverlayFixture {
    @Test
    void keptChangesOutliveTheirObjectAndOtherLaunches() throws Exception {
        Instant before = Instant.now();
        try (Changes changes = inOverlay("head -c 100000 /dev/zero >a; ln a b")) {
            assertThat(changes.keep()).isEqualTo(NAME).isEqualTo(changes.keep());
        }
        create().close();

        assertThat(store.list()).singleElement().satisfies(entry -> {
            assertThat(entry.name()).isEqualTo(NAME);
            assertThat(entry.folders()).containsExactly(host);
            assertThat(entry.size()).isBetween(100_000L, 110_000L);
            assertThat(entry.started()).isBetween(before, Instant.now());
        });
        assertThat(sh(home, "stat -c %a . *")).isEqualTo("700\n700\n");
        store.open(NAME).discard();
        assertThat(home).isEmptyDirectory();
        assertThat(host).isEmptyDirectory();
        assertThatThrownBy(() -> store.open(NAME)).isInstanceOf(NoSuchSandboxException.class);
        assertThatThrownBy(() -> store.open("../x")).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aNameThatIsTakenGetsANumber() throws Exception {
        for (String name : List.of("job", "job.2", "job.3")) {
            assertThat(inOverlay("touch a").keep()).isEqualTo(name);
        }
    }

    @Test
    void oneCallerAtATimeHasASet() throws Exception {
        try (Changes changes = inOverlay("touch a")) {
            changes.keep();

            assertThatThrownBy(() -> store.open(NAME)).hasMessageContaining("open elsewhere");
            // The refusal in this JVM must not have cost it the lock.
            Process other = new ProcessBuilder(java(StoppedApplyTest.Applier.class, "-1")).start();
            assertThat(other.getErrorStream()).asString(UTF_8).contains("open elsewhere");
        }
        assertThat(host).isEmptyDirectory();
    }

    @Test
    void aSetThatLostItsListIsComparedAgain() throws Exception {
        try (Changes changes = inOverlay("echo a >a")) {
            changes.keep();
        }
        Files.delete(home.resolve("kept-job/edits"));

        try (Changes changes = store.open(NAME)) {
            changes.apply();
        }
        assertThat(host.resolve("a")).hasContent("a");
    }

    @ParameterizedTest
    @ValueSource(strings = {"sed -i 's/^boot=./boot=x/' manifest", "echo end >journal"})
    void butNotAfterARestartOrAnApply(String since) throws Exception {
        onHost("echo only >old");
        try (Changes changes = inOverlay("mv old new")) {
            changes.keep();
        }
        sh(home.resolve("kept-job"), "rm edits; : >0/upper/new; " + since);

        try (Changes changes = store.open(NAME)) {
            assertThatThrownBy(changes::apply).hasMessageContaining("may be incomplete");
        }
        assertThat(onHost("cat *")).isEqualTo("only\n");
        store.open(NAME).discard();
        assertThat(home).isEmptyDirectory();
    }

    @Test
    void aSetWaitsForAFolderThatTheHostMovedAway() throws Exception {
        onHost("echo old >a");
        try (Changes changes = inOverlay("echo a >a");
                Changes none = inOverlay("true")) {
            sh(dir, "mv host away");

            assertThat(none.list()).isEmpty();
            assertThatThrownBy(changes::apply)
                    .isInstanceOf(ChangeConflictException.class)
                    .hasMessageContainingAll("removed " + host, "kept-job/0/upper");
        }
        sh(dir, "mv away host");
        try (Changes changes = store.open(NAME)) {
            changes.apply();
        }
        assertThat(host.resolve("a")).hasContent("a");
    }

    @Test
    void aSetWithADamagedListCanBeDiscarded() throws Exception {
        installFixture();
        sh(home.resolve("kept-sample"), ": >edits");

        store.open("sample").discard();
        assertThat(home).isEmptyDirectory();
        assertThat(onHost("stat -c %a d")).isEqualTo("555\n");
    }

    @Test
    void aSetThatCannotBeListedCanBeDiscarded() throws Exception {
        try (Changes changes = inOverlay("mkdir -p $(seq -s / 1000)")) {
            assertThatThrownBy(changes::apply)
                    .hasMessageContaining("kept as job")
                    .hasMessageContaining("longer than");
        }

        store.open(NAME).discard();
        assertThat(home).isEmptyDirectory();
    }

    @Test
    void format1CanBeFinished() throws Exception {
        installFixture();

        try (Changes changes = store.open("sample")) {
            assertThat(list(changes)).containsExactly("added /w/d/a b\\udcff", "modified /w/edited", "added /w/new");
            assertThatThrownBy(changes::apply).hasMessageEndingWith("also changed /w/edited");
            changes.discard(change -> change.path().equals("/w/edited"));
            changes.apply();
        }

        assertThat(onHost("cat d/* edited new; stat -c %a d")).isEqualTo("odd\nhost\nnew\n555\n");
        assertThat(home).isEmptyDirectory();
    }

    @ParameterizedTest
    @CsvSource({
        "manifest, s/format=1/format=2/, has format 2",
        "manifest, /^start/d, manifest is damaged",
        "edits, s/ clean//, edits is damaged: line 1",
        "edits, 3q, edits is damaged: it is cut short",
        "journal, d, journal is damaged: it is cut short",
        "journal, s/done/what/, journal is damaged"
    })
    void whatCannotBeReadIsListedAndLeftAlone(String file, String edit, String message) throws Exception {
        installFixture();
        run(home.resolve("kept-sample"), "sed", "-i", edit, file);
        String before = describe(host);

        assertThatThrownBy(() -> {
                    try (Changes changes = store.open("sample")) {
                        changes.apply();
                    }
                })
                .hasMessageContaining(message);
        assertThat(store.list()).extracting(ChangeStore.Entry::name).containsExactly("sample");
        assertThat(describe(host)).isEqualTo(before);
    }

    /** The fixture is a set whose apply was killed, with blanks for the host's path and inodes. */
    private void installFixture() throws Exception {
        onHost("mkdir d; echo host >edited");
        sh(dir, "mkdir -m 700 layers");
        run(
                home,
                "cp",
                "-r",
                Path.of("src/test/resources/kept-format-1").toAbsolutePath().toString(),
                "kept-sample");
        sh(home.resolve("kept-sample"), """
                sed -i "s|@HOST@|$(cd ../../host; pwd)|; s|@TOP@|$(stat -c %i ../../host)|; s|@D@|$(stat -c %i ../../host/d)|" \
                    manifest journal
                mv 0/upper/d/odd "0/upper/d/$(printf 'a b\\377')"
                """);
    }
}
