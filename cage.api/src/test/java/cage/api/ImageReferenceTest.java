package cage.api;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImageReferenceTest {
    private static final String DIGEST = "sha256:" + "0123456789abcdef".repeat(4);

    @ParameterizedTest
    @CsvSource({
        "python, docker.io/library/python:latest",
        "' python:3.13-slim ', docker.io/library/python:3.13-slim",
        "tools/python, docker.io/tools/python:latest",
        "docker.io/python, docker.io/library/python:latest",
        "index.docker.io/python:3, docker.io/library/python:3",
        "localhost, docker.io/library/localhost:latest",
        "localhost:5000, docker.io/library/localhost:5000",
        "localhost/python, localhost/python:latest",
        "host:5000/a/b__c/d--e:V_1, host:5000/a/b__c/d--e:V_1",
        "Host/python, Host/python:latest",
        "[::1]:5000/python, [::1]:5000/python:latest",
        "[::1]/python:3, [::1]/python:3",
        "python@DIGEST, docker.io/library/python@DIGEST",
        "example.org/python:3@DIGEST, example.org/python:3@DIGEST",
        "oci:layout, oci:/base/layout",
        "oci:/srv/layout:v1, oci:/srv/layout:v1",
        "oci-archive:./a\\:b.tar, oci-archive:/base/a\\:b.tar",
        "docker-archive:saved.tar:host:5000/python:3, docker-archive:/base/saved.tar:host:5000/python:3",
    })
    void aReferenceGetsThePartsThatItLacks(String given, String full) {
        ImageReference reference = ImageReference.parse(given.replace("DIGEST", DIGEST), Path.of("/base"));

        assertThat(reference).hasToString(full.replace("DIGEST", DIGEST));
        assertThat(ImageReference.parse(reference.toString())).isEqualTo(reference);
    }

    @Test
    void itsPartsAreApart() {
        ImageReference remote = ImageReference.parse("example.org:5000/tools/python:3@" + DIGEST);
        ImageReference local = ImageReference.parse("oci-archive:/a\\:b:c:d");

        assertThat(remote.registry()).isEqualTo("example.org:5000");
        assertThat(remote.repository()).isEqualTo("tools/python");
        assertThat(remote.tag()).hasValue("3");
        assertThat(remote.digest()).hasValue(DIGEST);
        assertThat(local.source()).isEqualTo(ImageReference.Source.OCI_ARCHIVE);
        assertThat(local.path()).hasValue(HostPath.of("/a:b"));
        assertThat(local.tag()).hasValue("c:d");
    }

    @ParameterizedTest
    @CsvSource({
        "'', lower-case letters",
        "Python, lower-case letters",
        "a//b, lower-case letters",
        "a/../b, lower-case letters",
        "a b, lower-case letters",
        "python:, a tag has",
        "python:-x, a tag has",
        "python@sha256:abc, a digest is",
        "python@md5:0123456789abcdef0123456789abcdef, a digest is",
        "DIGEST, a digest needs a name",
        "https://example.org/python, leave out the scheme",
        "docker://python, leave out the scheme",
        "./saved.tar, docker-archive:",
        "example.org:99999/python, HOST:PORT",
        "exa_mple.org/python, HOST:PORT",
        "oci:, oci:PATH",
        "oci:layout:, oci:PATH:TAG",
    })
    void aBadOneIsRefusedWithTheRemedy(String given, String remedy) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ImageReference.parse(given.replace("DIGEST", DIGEST)))
                .withMessageContaining(remedy);
    }

    @Test
    void aLongOneIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ImageReference.parse("a/".repeat(100_000) + "a"))
                .withMessageContaining("at most 255");
    }

    @ParameterizedTest
    @CsvSource({"https://me:hunter2@example.org/python", "me:hunter2@example.org/python"})
    void aPasswordIsNotRepeated(String given) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> ImageReference.parse(given))
                .withMessageNotContaining("hunter2");
    }

    @Test
    void aPolicyHasOneRootAndFakeRootOneUser() {
        assertThatIllegalArgumentException()
                .isThrownBy(SandboxPolicy.builder().image("python").rootfs("/root")::build)
                .withMessageContaining("give one of them");
        assertThatIllegalArgumentException()
                .isThrownBy(SandboxPolicy.builder().fakeRoot(true).user(7, 7)::build)
                .withMessageContaining("leave user out");
        assertThat(SandboxPolicy.builder().fakeRoot(true).build().user()).isEqualTo(User.of(0, 0));
    }

    @Test
    void anImageShowsNothingOfTheHost() {
        assertThat(SandboxPolicy.defaults().pathInside(Path.of("/usr/bin"))).isPresent();
        assertThat(SandboxPolicy.builder().image("python").build().pathInside(Path.of("/usr/bin")))
                .isEmpty();
    }
}
