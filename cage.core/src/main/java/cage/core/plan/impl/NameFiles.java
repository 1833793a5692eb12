package cage.core.plan.impl;

import cage.api.SandboxPolicy;
import cage.api.User;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.TreeMap;

/** Generates the files that name users and machines. Their paths start at the root, with no slash. */
final class NameFiles {
    /** Those of the default root under the default policy, which its prepared tree holds. */
    static final Map<String, String> DEFAULTS = defaults();

    private NameFiles() {}

    /** Returns those that every sandbox has. */
    static Map<String, String> of(SandboxPolicy policy) throws IOException {
        return of(policy.user(), policy.hostname(), policy.network().mode().equals("host") ? hostsOfHost() : "");
    }

    private static Map<String, String> of(User user, String hostname, String moreHosts) {
        Map<String, String> files = new TreeMap<>();
        files.put(
                "etc/passwd",
                (user.uid() == 0 ? "root" : "root:x:0:0:root:/:/bin/false\nsandbox") + ":x:" + user + ":sandbox:"
                        + MountTable.HOME + ":/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n");
        files.put(
                "etc/group",
                "root:x:0:\n" + (user.gid() == 0 ? "" : "sandbox:x:" + user.gid() + ":\n") + "nogroup:x:65534:\n");
        files.put("etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n");
        files.put(
                "etc/hosts",
                "127.0.0.1 localhost\n127.0.0.1 " + hostname + "\n::1 localhost ip6-localhost\n" + moreHosts);
        return files;
    }

    private static Map<String, String> defaults() {
        SandboxPolicy policy = SandboxPolicy.defaults();
        Map<String, String> files = of(policy.user(), policy.hostname(), "");
        files.put("etc/hostname", policy.hostname() + "\n");
        // The same in every sandbox, so that it tells nothing. It spells "cage sandbox id!" in ASCII.
        files.put("etc/machine-id", "636167652073616e64626f7820696421\n");
        // A mount point for the host's. To a resolver, an empty one is the same as none.
        files.put("etc/resolv.conf", "");
        return files;
    }

    private static String hostsOfHost() throws IOException {
        File hosts = new File("/etc/hosts");
        if (!hosts.canRead()) {
            return ""; // then the host resolves no name through it either
        }
        try (InputStream in = new FileInputStream(hosts)) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8).replace("\0", "");
        }
    }
}
