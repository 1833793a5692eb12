package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WhereaboutsTest {
    private static final PolicyOption CHDIR = PolicyOption.named("chdir").orElseThrow();

    @Test
    void theNearestSourceThatNothingCoversCounts(@TempDir Path top) throws Exception {
        Path deep = Files.createDirectories(top.resolve("a/b"));
        Path link = Files.createSymbolicLink(top.resolve("link"), deep);
        SandboxPolicy.Builder policy = SandboxPolicy.builder().readOnly(top, "/top");

        assertThat(policy.build().pathInside(link)).contains("/top/a/b");
        assertThat(policy.tmpfs("/top/a", 4096).build().pathInside(deep)).isEmpty();
        assertThat(policy.writable(link, "/w").build().pathInside(deep)).contains("/w");
        assertThat(policy.build().pathInside(top.getParent())).isEmpty();
    }

    @Test
    void aRootShowsItsFolders(@TempDir Path top) {
        SandboxPolicy rooted = SandboxPolicy.builder().rootfs(top).build();

        assertThat(SandboxPolicy.defaults().pathInside(Path.of("/usr/share"))).contains("/usr/share");
        assertThat(rooted.pathInside(top)).contains("/");
        assertThat(rooted.pathInside(Path.of("/usr/share"))).isEmpty();
    }

    @Test
    void aDotIsTheCallersFolderAsItAppearsInside(@TempDir Path top) throws Exception {
        Path sub = Files.createDirectory(top.resolve("sub"));
        SandboxPolicy.Builder policy = SandboxPolicy.builder();

        CHDIR.apply(policy, ".", sub);
        assertThatIllegalArgumentException().isThrownBy(policy::build).withMessageContaining("bind it");
        assertThat(policy.writable(top, "/w").build().directory()).contains("/w/sub");
        CHDIR.apply(policy, "..", sub);
        assertThat(policy.build().directory()).contains("/w");
        CHDIR.apply(policy, "./sub", top);
        assertThat(policy.build().toBuilder().build().directory()).contains("/w/sub");
        assertThat(policy.directory("/tmp").build().directory()).contains("/tmp");
    }
}
