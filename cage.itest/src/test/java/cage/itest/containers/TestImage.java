package cage.itest.containers;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.assertj.core.api.Assertions;

/** What the containers are made of: this machine's programs, the distribution, the checks, and Docker's profile. */
final class TestImage {
    static final Path DISTRIBUTION = Path.of("../cage.cli/target/cage").toAbsolutePath();

    private final Path folder;

    private record Said(int status, String output) {}

    /** Fills an empty folder, or skips the test where no container can run. */
    TestImage(Path folder) throws IOException, InterruptedException, URISyntaxException {
        this.folder = folder;
        assumeTrue(sh("test $(id -u) = 0").status() == 0, "a container needs root");
        assumeTrue(sh("command -v crun").status() == 0, "crun is not installed");
        Said mounted = sh("unshare --mount --pid --net --fork --mount-proc true");
        assumeTrue(mounted.status() == 0, () -> "this machine allows no container: " + mounted.output());
        // To install the package would bring in all of Docker's build dependencies.
        Said fetched = sh("""
                . /etc/os-release
                profile=${XDG_CACHE_HOME:-$HOME/.cache}/cage-test/docker-seccomp-$VERSION_CODENAME.json
                install -d -m 700 "${profile%/*}"; exec 9>"$profile.lock"; flock 9
                if [ ! -s "$profile" ]; then
                    apt-get download -qq golang-github-docker-docker-dev
                    dpkg --fsys-tarfile ./*.deb | tar -xO --wildcards '*/profiles/seccomp/default.json' >"$profile.new"
                    mv "$profile.new" "$profile"
                fi
                cp "$profile" docker.json
                """);
        assumeTrue(fetched.status() == 0, () -> "apt did not give Docker's seccomp profile: " + fetched.output());

        Path assertJ = Path.of(Assertions.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        Said copied =
                sh("""
                mkdir -p cage app/bin app/classes/cage/itest
                cp -R "$1/bin" "$1/lib" cage
                cp -R "$2/target/test-classes/cage/itest/containers" app/classes/cage/itest
                cp "$3" app/assertj.jar
                gcc -pthread -o app/bin/use-memory "$2/src/test/c/use-memory.c"
                chmod -R a+rX cage app
                """, DISTRIBUTION.toString(), Path.of("").toAbsolutePath().toString(), assertJ.toString());
        assertThat(copied.status()).as(copied.output()).isZero();
    }

    SeccompProfile dockersProfile() throws IOException {
        return SeccompProfile.read(folder.resolve("docker.json"));
    }

    static SeccompProfile shippedProfile() throws IOException {
        return SeccompProfile.read(DISTRIBUTION.resolve("share/seccomp/cage-namespaces.json"));
    }

    RunningContainer start(DockerRun options) throws IOException {
        Path jdk = Path.of(System.getProperty("java.home"));
        Map<String, Path> shown = jdk.startsWith("/usr")
                ? Map.of("/opt/cage", folder.resolve("cage"), "/app", folder.resolve("app"))
                : Map.of("/opt/cage", folder.resolve("cage"), "/app", folder.resolve("app"), jdk.toString(), jdk);
        Path bundle = Files.createTempDirectory(folder, "bundle");
        Files.writeString(bundle.resolve("config.json"), options.configuration(bundle, shown));
        return new RunningContainer(bundle, options.volumes());
    }

    private Said sh(String script, String... arguments) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder("sh", "-ec", script, "sh");
        builder.command().addAll(List.of(arguments));
        Process shell =
                builder.directory(folder.toFile()).redirectErrorStream(true).start();
        shell.getOutputStream().close();
        String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
        return new Said(shell.waitFor(), output);
    }
}
