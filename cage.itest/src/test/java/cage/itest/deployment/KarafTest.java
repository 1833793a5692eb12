package cage.itest.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import aQute.bnd.osgi.Builder;
import cage.itest.network.FakeInternet;
import com.sun.net.httpserver.HttpServer;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Follows {@code docs/osgi.md} in a real Karaf, with the component that it shows. */
@Timeout(300)
class KarafTest {
    private static final Path FEATURES = Build.DISTRIBUTION.resolve("share/karaf/features.xml");

    @TempDir
    Path home;

    @TempDir
    Path dir;

    @Test
    void theFeaturesInstallAndTheManualsComponentFollowsTheBackend() throws Exception {
        List<Path> jars = new ArrayList<>(Build.jarsIn(Build.LIB));
        jars.addAll(Build.jarsIn(Build.LIB.resolve("cli")));
        try (Karaf karaf = new Karaf(home, FEATURES, jars)) {
            Path consumer = featureWith(manualsComponent());
            karaf.await("feature:list -i", "deployer");
            karaf.execute("feature:repo-add " + FEATURES.toUri());
            karaf.execute("feature:repo-add " + consumer.toUri());

            assertThat(karaf.execute("feature:install cage cage-profile cage-archive cage-shell example"))
                    .doesNotContain("Error");
            karaf.await("example:calculate '6 * 7'", "42, from helper");

            karaf.execute("config:property-set -p cage backend jnr");
            karaf.await("example:calculate '6 * 7'", "42, from jnr");

            Files.writeString(dir.resolve("profile.toml"), "hostname = \"from-a-profile\"\n");
            karaf.await("cage:run --profile " + dir + "/profile.toml uname -n", "from-a-profile");
            karaf.await("cage:cache --json", "[]");

            String run = "cage:run --image " + Build.image(dir);
            karaf.await(run, "cage.image");
            assertThat(karaf.execute("feature:install cage-image")).doesNotContain("Error");
            karaf.await(run, "from an image");

            assertTheGatewayServesOnceInstalled(karaf);

            karaf.execute("feature:install cage-helper; feature:uninstall cage");
            karaf.await("example:calculate '6 * 7'", "42, from helper");

            assertThat(karaf.networkSockets()).isEmpty();
            assertThat(karaf.log()).doesNotContain("| ERROR |");
        }
    }

    private static void assertTheGatewayServesOnceInstalled(Karaf karaf) throws Exception {
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        server.createContext("/", FakeInternet.text("through the gateway"));
        server.start();
        try {
            String target = "=127.0.0.1:" + server.getAddress().getPort();
            String line = "cage:run --host-service 'web.test:80" + target + "' --host-service 'api.test:443" + target
                    + "' --secret JAVA_HOME@api.test curl -sS web.test";
            karaf.await(line, "cage.gateway");

            assertThat(karaf.execute("feature:install cage-gateway-http")).doesNotContain("Error");
            karaf.await(line, "through the gateway");
        } finally {
            server.stop(0);
        }
    }

    /** Compiles the page's first listing, and has bnd make a bundle of it. */
    private Path manualsComponent() throws Exception {
        String listing = Files.readString(Path.of("../docs/osgi.md")).split("```java\n|```\n")[1];
        Path source = Files.writeString(dir.resolve("Calculator.java"), listing);
        Path classes = dir.resolve("classes");
        Build.tool("javac", "-proc:none", "-cp", Build.TEST_CLASS_PATH, "-d", classes, source);
        Path bundle = dir.resolve("example.jar");
        try (Builder bnd = new Builder()) {
            bnd.setBundleSymbolicName("example");
            bnd.setPrivatePackage("example");
            bnd.setProperty("-noimportjava", "true");
            bnd.addClasspath(classes.toFile());
            for (Path jar : Build.jarsIn(Build.LIB)) {
                bnd.addClasspath(jar.toFile());
            }
            bnd.build().write(bundle.toFile());
            assertThat(bnd.getErrors()).isEmpty();
        }
        return bundle;
    }

    /** As part of a feature, a bundle is installed only if some bundle promises the services that it needs. */
    private Path featureWith(Path bundle) throws Exception {
        return Files.writeString(dir.resolve("example.xml"), """
                <features xmlns="http://karaf.apache.org/xmlns/features/v1.6.0" name="example">
                  <feature name="example"><bundle>%s</bundle></feature>
                </features>
                """.formatted(bundle.toUri()));
    }
}
