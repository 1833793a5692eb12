package cage.core.plan.impl;

import cage.api.SandboxPolicy;
import java.util.List;
import java.util.Map;

/** What programs must be told under a fake root. It lies in {@code /dev}, so that no kept layer holds any of it. */
final class FakeRoot {
    private static final String APT_CONFIG = "/dev/.apt.conf";

    private FakeRoot() {}

    static List<MountEntry> entries(SandboxPolicy policy) {
        // apt downloads as another user, and checks that it has become that user.
        return policy.fakeRoot() ? List.of(MountEntry.file(APT_CONFIG, "APT::Sandbox::User \"root\";\n")) : List.of();
    }

    static Map<String, String> variables(SandboxPolicy policy) {
        return policy.fakeRoot() ? Map.of("APT_CONFIG", APT_CONFIG) : Map.of();
    }
}
