package cage.api.folders;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UserFoldersTest {
    @TempDir
    Path home;

    @Test
    void theVariableComesBeforeTheHomeAndVarTmpIsLast() throws IOException {
        Path shared = Path.of("/var/tmp/cage-x-" + Files.getAttribute(home, "unix:uid"));
        Map<String, String> env = Map.of("HOME", home.toString(), "XDG_CACHE_HOME", home + "/c");

        assertThat(UserFolders.forCache("x", env)).containsExactly(home.resolve("c/cage/x"), shared);
        assertThat(UserFolders.forState("x", env)).containsExactly(home.resolve(".local/state/cage/x"), shared);
        assertThat(UserFolders.forState("x", Map.of("HOME", "?", "XDG_STATE_HOME", "relative")))
                .containsExactly(shared);
    }

    @Test
    void aNewFolderIsPrivateUntilOthersCanWriteIt() throws IOException {
        Path folder = home.resolve("a/b");
        UserFolders.create(folder);
        assertThat(Files.getPosixFilePermissions(home.resolve("a")))
                .isEqualTo(PosixFilePermissions.fromString("rwx------"));
        assertThat(UserFolders.realIfPrivate(folder)).contains(folder.toRealPath());

        for (int mode : new int[] {0720, 0702}) {
            Files.setAttribute(folder, "unix:mode", mode);
            UserFolders.create(folder);
            assertThat(UserFolders.realIfPrivate(folder)).isEmpty();
        }
    }
}
