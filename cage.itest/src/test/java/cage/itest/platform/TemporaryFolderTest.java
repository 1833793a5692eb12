package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.cli.Typed;
import cage.itest.harness.PlatformBase;
import java.nio.file.Files;
import org.junit.Test;

/** The distribution in a mount namespace of the test's own, whose temporary folder is of little use. */
public class TemporaryFolderTest extends PlatformBase {
    private static final String SCRIPT = """
            set -e
            mkdir tmp
            mount -t tmpfs -o "$1" none tmp
            if { cp /bin/true tmp/ && tmp/true; } 2>/dev/null; then echo "the folder takes programs"; fi
            export CAGE_JAVA_OPTS=-Djava.io.tmpdir=$PWD/tmp
            cage run --backend helper echo helper
            cage run --backend jnr echo jnr
            cage shell -c 'cage:run --backend helper echo helper; cage:run --backend jnr echo jnr'
            cage run --host-service db.test:1 getent hosts db.test | grep -o db.test
            cage shell -c 'cage:run --host-service db.test:1 getent hosts db.test' | grep -o db.test
            """;

    @Test
    public void itMayBeReadOnly() throws Exception {
        assertBothBackendsAndTheGatewayRun("ro");
    }

    @Test
    public void itMayBeNoexec() throws Exception {
        assertBothBackendsAndTheGatewayRun("noexec");
    }

    private void assertBothBackendsAndTheGatewayRun(String mountOption) throws Exception {
        assumeProgram("unshare");
        Files.writeString(scratch.resolve("script"), SCRIPT);

        assertThat(Typed.output(scratch, "unshare --map-root-user --mount sh script " + mountOption))
                .isEqualTo("helper\njnr\nhelper\njnr\ndb.test\ndb.test\n");
    }
}
