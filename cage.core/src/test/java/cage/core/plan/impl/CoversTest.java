package cage.core.plan.impl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import cage.api.SandboxPolicy;
import cage.core.wire.impl.Protocol;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CoversTest {
    @TempDir
    Path host;

    @BeforeEach
    void makeFolders() throws IOException {
        Files.createDirectories(host.resolve("a/b"));
        Files.createDirectories(host.resolve("c"));
    }

    @Test
    void coversFollowTheirMountParentsFirst() throws Exception {
        assertThat(steps(writable().tmpfs("/w/c").hide("a/b").protect("a").hide("new")))
                .containsExactly("/w", "protect /w/a", "hide /w/a/b", "hide /w/new (vacant)", "/w/c");
    }

    @Test
    void aStrongerCoverStandsForThoseAtOrBeneathIt() throws Exception {
        assertThat(steps(writable()
                        .hide("a")
                        .protect("a")
                        .hide("a/b")
                        .protect("c")
                        .protect("c/d")))
                .containsExactly("/w", "hide /w/a", "protect /w/c");
    }

    @Test
    void aReadOnlyMountNeedsNoProtectionButItsWritableTwinDoes() throws Exception {
        assertThat(steps(writable().readOnly(host, "/r").protect("/r/a"))).containsExactly("/r", "/w", "protect /w/a");
    }

    @Test
    void norDoesALinkInIt() throws Exception {
        Files.createSymbolicLink(host.resolve("link"), Path.of("a"));

        assertThat(steps(SandboxPolicy.builder().readOnly(host, "/w").protect("link")))
                .containsExactly("/w");
    }

    @Test
    void aMountIsFoundWhereTheLinksInItsTargetLead() throws Exception {
        assertThat(steps(SandboxPolicy.builder().writable(host, "/link/w").hide("/real/w/a")))
                .containsExactly("/link/w", "hide /link/w/a");
    }

    @Test
    void aLinkIsFollowedAsEachSideReadsIt() throws Exception {
        Files.createSymbolicLink(host.resolve("inner"), Path.of("/w/a"));
        Files.createSymbolicLink(host.resolve("outer"), host.resolve("c"));

        assertThat(steps(writable().hide("inner/b").hide("outer")))
                .containsExactly("/w", "hide /w/a/b", "hide /w/c", "keep /w/inner", "keep /w/outer");
    }

    @Test
    void tooManyAreRefused() {
        SandboxPolicy.Builder policy = writable();
        for (int i = 0; i <= 400; i++) {
            policy.hide("n" + i);
        }
        assertThatThrownBy(() -> steps(policy)).hasMessageContaining("a policy can have 400");
    }

    private SandboxPolicy.Builder writable() {
        return SandboxPolicy.builder().writable(host, "/w");
    }

    private static List<String> steps(SandboxPolicy.Builder builder) throws IOException {
        SandboxPolicy policy = builder.build();
        List<MountEntry> table = new ArrayList<>(List.of(MountEntry.link("/link", "real")));
        table.addAll(PolicyMounts.of(policy));
        return new Covers(policy, List.of(), table, "/w")
                .table().stream().skip(1).map(CoversTest::describe).toList();
    }

    private static String describe(MountEntry entry) {
        String verb =
                entry.isCover() ? entry.toString().substring(0, entry.toString().indexOf('/')) : "";
        return verb + entry.target() + (entry.has(Protocol.ENTRY_VACANT) ? " (vacant)" : "");
    }
}
