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
import java.util.UUID;
import jdk.jfr.consumer.RecordingFile;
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
        jars.addAll(Build.jarsIn(Build.METRICS));
        try (Karaf karaf = new Karaf(home, FEATURES, jars)) {
            Path consumer = featureWith("example", manualsComponent());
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
            assertARegistryAndARecordingShowALaunch(karaf);
            assertACeilingRefusesUntilItIsDeleted(karaf);
            assertADetachedSandboxIsPinnedFoundAndAwaited(karaf);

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

    private void assertARegistryAndARecordingShowALaunch(Karaf karaf) throws Exception {
        Path registry = bundle("app.karaf", Path.of("src/test/application/app/karaf/Readings.java"));
        karaf.execute("feature:repo-add " + featureWith("registry", registry).toUri());
        assertThat(karaf.execute("feature:install cage-metrics registry")).doesNotContain("Error");
        karaf.await("app:reading cage.outcomes success", "reads 0.0");
        karaf.jcmd("JFR.start", "name=test", "settings=none");

        karaf.execute("cage:run --name recorded true; cage:run true");

        karaf.await("app:reading cage.outcomes success", "reads 2.0");
        Path recording = dir.resolve("karaf.jfr");
        karaf.jcmd("JFR.stop", "name=test", "filename=" + recording);
        assertThat(RecordingFile.readAllEvents(recording))
                .filteredOn(event -> event.getEventType().getName().equals("cage.End"))
                .map(event -> event.getString("name"))
                .contains("recorded");
    }

    private static void assertACeilingRefusesUntilItIsDeleted(Karaf karaf) throws Exception {
        String past = "cage:run --memory 128m expr 1000 + 337";
        karaf.execute("config:property-set -p cage.ceiling memory 64m");

        karaf.await(past, "configuration cage.ceiling");
        karaf.await("app:reading cage.refusals memory", "reads 1.0");
        karaf.await("cage:run --memory 32m expr 1000 + 337", "1337");

        karaf.execute("config:delete cage.ceiling");
        karaf.await(past, "1337");
    }

    /** What is looked for is in no typed line, since the console echoes those. */
    private static void assertADetachedSandboxIsPinnedFoundAndAwaited(Karaf karaf) throws Exception {
        String name = "karaf-" + UUID.randomUUID();
        String label = "--label job=" + UUID.randomUUID();
        String cpu =
                Files.readString(Path.of("/proc/self/status")).replaceAll("(?s).*Cpus_allowed_list:\\s*(\\d+).*", "$1");
        karaf.execute("cage:run --detach --timeout 5m --name %s %s --cpus %s sleep 600".formatted(name, label, cpu));

        assertThat(karaf.execute("cage:exec " + name + " grep allowed_list /proc/self/status"))
                .containsPattern("Cpus_allowed_list:\\s+" + cpu + "\n");
        assertThat(karaf.execute("cage:stats " + label)).contains(name, "running");
        karaf.execute("cage:kill " + name);

        assertThat(karaf.execute("cage:wait --json " + name)).containsPattern("\"killed\": ?true");
        assertThat(karaf.execute("cage:ps " + label)).doesNotContain(name);
        assertThat(karaf.execute("cage:ps --all " + label)).contains(name);
        assertThat(karaf.execute("cage:ps --all --label job=other")).doesNotContain(name, "Error");
    }

    /** The page's first listing. */
    private Path manualsComponent() throws Exception {
        String listing = Files.readString(Path.of("../docs/osgi.md")).split("```java\n|```\n")[1];
        return bundle("example", Files.writeString(dir.resolve("Calculator.java"), listing));
    }

    /** Compiles a component, and has bnd make a bundle of its package. */
    private Path bundle(String name, Path source) throws Exception {
        Path classes = dir.resolve(name);
        Build.tool("javac", "-proc:none", "-cp", Build.TEST_CLASS_PATH, "-d", classes, source);
        Path bundle = dir.resolve(name + ".jar");
        try (Builder bnd = new Builder()) {
            bnd.setBundleSymbolicName(name);
            bnd.setPrivatePackage(name);
            bnd.setProperty("-noimportjava", "true");
            bnd.addClasspath(classes.toFile());
            for (Path jar : Build.jarsIn(Build.LIB)) {
                bnd.addClasspath(jar.toFile());
            }
            for (Path jar : Build.jarsIn(Build.METRICS)) {
                bnd.addClasspath(jar.toFile());
            }
            bnd.build().write(bundle.toFile());
            assertThat(bnd.getErrors()).isEmpty();
        }
        return bundle;
    }

    /** As part of a feature, a bundle is installed only if some bundle promises the services that it needs. */
    private Path featureWith(String name, Path bundle) throws Exception {
        return Files.writeString(dir.resolve(name + ".xml"), """
                <features xmlns="http://karaf.apache.org/xmlns/features/v1.6.0" name="%1$s">
                  <feature name="%1$s"><bundle>%2$s</bundle></feature>
                </features>
                """.formatted(name, bundle.toUri()));
    }
}
