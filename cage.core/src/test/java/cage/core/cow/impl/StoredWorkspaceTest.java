package cage.core.cow.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.Change;
import cage.api.Changes;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A workspace as the first release with workspaces stored it, before a restart of the machine. */
@Timeout(120)
class StoredWorkspaceTest extends OverlayFixture {
    @Test
    void opensWholeWithItsCheckpoints() throws Exception {
        install();

        try (Changes changes = store.open("sample")) {
            assertThat(changes.checkpoints()).containsExactly("first try", "second");
            assertThat(changes.since("first try")).map(Change::toString).containsExactly("added /w/late");
            assertThat(changes.conflicts())
                    .map(Change::toString)
                    .containsExactly("modified /w/edited", "removed /w/removed");

            changes.rollback("second");
            assertThat(sh(
                            home.resolve("kept-sample/0/upper"),
                            "cat edited d/*; readlink link; stat -c '%h %a' d/*; stat -c %F removed"))
                    .isEqualTo("two\nnew\nnew\nd/\n2 755\n2 755\ncharacter special file\n");
            assertThat(list(changes)).doesNotContain("added /w/late");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "checkpoints/1/list, $d, list is damaged: it is cut short",
        "checkpoints/2/list, s/ file / what /, list is damaged: line",
        "checkpoints/2/content, d, content is damaged: it is cut short"
    })
    void aDamagedCheckpointIsRefusedAndTheChangesStay(String file, String edit, String message) throws Exception {
        install();
        run(home.resolve("kept-sample"), "sed", "-i", edit, file);

        try (Changes changes = store.open("sample")) {
            assertThatThrownBy(() -> changes.rollback("second")).hasMessageContaining(message);
            changes.discardCheckpoints();
            assertThat(list(changes)).contains("modified /w/edited", "added /w/late");
        }
    }

    /** The fixture has blanks for the host's path and inode. Git cannot store a whiteout. */
    private void install() throws Exception {
        onHost("echo host >edited; echo host >removed");
        sh(dir, "mkdir -m 700 layers");
        run(
                home,
                "cp",
                "-a",
                Path.of("src/test/resources/workspace-format-1")
                        .toAbsolutePath()
                        .toString(),
                "kept-sample");
        sh(home.resolve("kept-sample"), """
                sed -i "s|@HOST@|$(cd ../../host; pwd)|; s|@TOP@|$(stat -c %i ../../host)|" manifest
                chmod -R go-w,go+rX 0/upper; mknod whiteout-0 c 0 0; ln whiteout-0 0/upper/removed
                """);
    }
}
