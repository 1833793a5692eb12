package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HiddenPathsTest {
    @Test
    void pathsAreCleanedAndARelativeOneStaysSo() {
        SandboxPolicy policy = SandboxPolicy.builder()
                .hide("./.env")
                .hide(".env")
                .hide("//src/./key/")
                .protect("./")
                .build();

        assertThat(policy.hide()).containsExactly(".env", "/src/key");
        assertThat(policy.protect()).containsExactly(".");
    }

    @Test
    void theFirstPolicyWithAWorkingDirectoryFixesIt() {
        SandboxPolicy general =
                SandboxPolicy.builder().hide(".env").protect(".").build();
        SandboxPolicy project = general.toBuilder().directory("/src").build();
        SandboxPolicy part =
                project.toBuilder().hide("key").directory("/src/part").build();

        assertThat(part.hide()).containsExactly("/src/.env", "/src/part/key");
        assertThat(part.protect()).containsExactly("/src");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "/", "/.", "../x", "/a/../b", "a\0b"})
    void aBadPathIsRefusedAtOnce(String path) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SandboxPolicy.builder().protect(path))
                .withMessageStartingWith("protect ");
    }

    @Test
    void aPathOfTheHostKeepsTheLinksInItsMountAndMayBeMissing(@TempDir Path folder) throws Exception {
        Path project = Files.createDirectory(folder.resolve("project"));
        Path alias = Files.createSymbolicLink(folder.resolve("alias"), project);
        Files.createSymbolicLink(project.resolve(".env"), Files.createFile(folder.resolve("outside")));

        SandboxPolicy policy = SandboxPolicy.builder()
                .hide(alias.resolve(".env"))
                .protect(alias.resolve("not/yet"))
                .protect(alias)
                .writable(project, "/src")
                .build();

        assertThat(policy.hide()).containsExactly("/src/.env");
        assertThat(policy.protect()).containsExactly("/src", "/src/not/yet");
    }

    @Test
    void oneThatNoMountShowsIsRefused(@TempDir Path folder) {
        assertThatIllegalArgumentException()
                .isThrownBy(SandboxPolicy.builder().hide(folder.resolve(".env"))::build)
                .withMessageContaining("no mount shows");
    }
}
