package cage.itest.contract.roots;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.api.Network;
import cage.api.RootCache;
import cage.api.SandboxPolicy;
import cage.api.SandboxProcess;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.model.ModelBase;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.inject.Inject;
import org.junit.Before;
import org.junit.Test;

/** What a sandbox adds to a root of the caller's, and how it holds one of the cache. */
@NeedsNamespaces("Landlock isolation refuses a given root")
public class GivenRootContract extends ModelBase {
    private static final Path BUNDLE = Path.of("/etc/ssl/certs/ca-certificates.crt");

    @Inject
    private RootCache cache;

    private Path folder;

    @Before
    public void makeARoot() throws Exception {
        folder = busyboxRoot();
        closing(cache::clear);
    }

    @Test
    public void anotherUsersClosedFoldersStayAsTheyAre() throws Exception {
        assumeRoot();
        onHost("cd root; mkdir -m 700 closed; mkdir -m 711 blind; echo seen >blind/file; chown 4242:4242 closed blind");
        SandboxPolicy policy = SandboxPolicy.builder().rootfs(folder).build();

        assertThat(output(policy, "test -d /closed && ! ls /closed && ! ls /blind && cat /blind/file"))
                .isEqualTo("seen");
    }

    @Test
    public void aRootKeepsItsOwnTrustStore() throws Exception {
        List<String> layouts = List.of(
                "mkdir -p etc/ssl/certs; echo own >etc/ssl/certs/ca-certificates.crt",
                "mkdir -p etc/ssl own; echo own >own/ca-certificates.crt; ln -s /own etc/ssl/certs",
                "mkdir -p etc own/certs; echo own >own/certs/ca-certificates.crt; ln -s ../../../own etc/ssl",
                "mkdir -p etc/ssl; echo own >etc/ssl/cert.pem");
        for (String layout : layouts) {
            onHost("set -e; cd root; rm -rf etc own; " + layout);
            for (Path root : List.of(folder, pack())) {
                assertThat(output(online(root), "cat " + BUNDLE + " /etc/ssl/cert.pem; true"))
                        .as("%s: %s", root, layout)
                        .isEqualTo("own");
            }
        }
    }

    @Test
    public void aRootWithoutATrustStoreGetsTheHosts() throws Exception {
        assumeTrue("the host has no " + BUNDLE, Files.exists(BUNDLE));
        // On the host, the second leads to a store.
        for (String layout :
                List.of("true", "mkdir -p etc/pki; ln -s /usr/lib/ssl etc/pki/tls", "mkdir -p etc/ssl/certs")) {
            onHost("set -e; cd root; " + layout);
            for (Path root : List.of(folder, pack())) {
                assertThat(output(online(root), "cat " + BUNDLE))
                        .isEqualTo(Files.readString(BUNDLE).stripTrailing());
            }
        }
    }

    @Test
    public void aSandboxHoldsItsCachedRootUntilItEnds() throws Exception {
        Path archive = pack();
        for (SandboxPolicy base : WITH_AND_WITHOUT_INIT) {
            try (FileChannel use = useOf(archive)) {
                SandboxProcess running =
                        startUp(base.toBuilder().rootfs(archive).build(), "echo up; read line");
                assertThat(use.tryLock()).isNull();

                running.destroyForcibly().waitFor();
                eventually(() -> assertThat(use.tryLock()).isNotNull());
            }
        }
    }

    @Test
    public void aRootThatIsBeingClearedFailsTheLaunch() throws Exception {
        Path archive = pack();
        SandboxPolicy policy = SandboxPolicy.builder().rootfs(archive).build();
        try (FileChannel use = useOf(archive)) {
            use.lock();
            assertThat(refusal(policy, sh("true"))).hasMessageContaining("is being cleared from the cache");
        }
        assertThat(output(policy, "echo ran")).isEqualTo("ran");
    }

    private FileChannel useOf(Path archive) throws Exception {
        return FileChannel.open(cache.unpack(archive, read -> {}).resolveSibling("root.use"), CREATE, WRITE);
    }

    private Path pack() throws Exception {
        String name = uniqueName() + ".tar";
        onHost("tar -C root -cf " + name + " .");
        return scratch.resolve(name);
    }

    private static SandboxPolicy online(Path root) {
        return SandboxPolicy.builder().rootfs(root).network(Network.host()).build();
    }
}
