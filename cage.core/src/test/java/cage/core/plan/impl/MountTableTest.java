package cage.core.plan.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.SandboxPolicy;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class MountTableTest {
    @Test
    void aMountReplacesTheDefaultsAtAndBeneathItsTarget() throws Exception {
        List<String> targets = targets(SandboxPolicy.builder()
                .tmpfs("/tmp", 4096)
                .readOnly("/srv", "/etc")
                .readOnly("/srv", "/va"));
        assertThat(targets)
                .containsOnlyOnce("/tmp")
                .contains("/var/tmp")
                .noneMatch(target -> target.startsWith("/etc/"));
    }

    @Test
    void aMountFollowsTheOneThatHoldsIt() throws Exception {
        List<String> targets = targets(
                SandboxPolicy.builder().readOnly("/srv", "/home/sandbox/in").readOnly("/srv", "/home"));
        assertThat(targets).endsWith("/home", "/home/sandbox", "/home/sandbox/in");
    }

    @Test
    void noHomeIsMadeInAWritableFolderOfTheHost() throws Exception {
        assertThat(targets(SandboxPolicy.builder().writable("/srv", "/home")))
                .contains("/home")
                .doesNotContain("/home/sandbox");
    }

    private static List<String> targets(SandboxPolicy.Builder policy) throws Exception {
        return MountTable.of(policy.build(), DefaultRoot.current(), new AllNamespaces(), Optional.empty()).stream()
                .map(MountEntry::target)
                .toList();
    }
}
