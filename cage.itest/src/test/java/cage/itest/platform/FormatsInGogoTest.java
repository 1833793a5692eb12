package cage.itest.platform;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.cli.Typed;
import cage.itest.harness.PlatformBase;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.file.Files;
import javax.inject.Inject;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.apache.felix.service.command.Converter;
import org.junit.Before;
import org.junit.Test;

/** Profiles and archives where their libraries are bundles. */
public class FormatsInGogoTest extends PlatformBase {
    @Inject
    private CommandProcessor processor;

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();

    @Before
    public void packARootInEachFormat() throws Exception {
        assumeProgram("bzip2");
        assumeProgram("xz");
        assumeProgram("zstd");
        Typed.output(
                scratch,
                "mkdir -p root/bin && cp " + assumeProgram("busybox") + " root/bin && tar -C root -cf root.tar ."
                        + " && gzip -k1 root.tar && bzip2 -k1 root.tar && xz -k0 root.tar && zstd -q root.tar");
        Files.writeString(scratch.resolve("job.toml"), "rootfs = 'root.tar.zst'\nhostname = 'job'\n");
    }

    @Test
    public void aSessionRunsProfilesAndArchivesOnEachBackend() throws Exception {
        CommandSession session = closing(processor.createSession(InputStream.nullInputStream(), out, out));
        session.currentDir(scratch);
        closing(() -> session.execute("cage:cache --clear"));

        session.execute("cage:run --backend helper --profile job.toml busybox hostname");
        session.execute("cage:run --backend jnr --profile job.toml --rootfs root.tar.xz busybox hostname");
        session.execute("cage:run --rootfs root.tar.gz busybox ls /bin; cage:run --rootfs root.tar busybox ls /bin");
        session.execute("cage:run --rootfs root.tar.bz2 busybox ls /bin");

        assertThat(out.toString(UTF_8)).isEqualTo("job\njob\nbusybox\nbusybox\nbusybox\n");
        assertThat(session.format(session.execute("cage:cache"), Converter.INSPECT))
                .contains("root.tar.zst", "root.tar.xz", "root.tar.gz");
    }

    @Test
    public void lz4FindsItsChecksumInAFurtherBundle() throws Exception {
        assumeProgram("lz4");
        Typed.output(scratch, "lz4 -q root.tar root.tar.lz4");
        CommandSession session = closing(processor.createSession(InputStream.nullInputStream(), out, out));
        session.currentDir(scratch);
        closing(() -> session.execute("cage:cache --clear"));
        String run = "run --rootfs root.tar.lz4 busybox ls /bin";

        session.execute("cage:" + run);

        assertThat(out.toString(UTF_8)).isEqualTo("busybox\n");
        assertThat(Typed.output(scratch, "XDG_CACHE_HOME=$PWD/cache cage shell -c '" + run + "'"))
                .isEqualTo("busybox\n");
    }

    @Test
    public void theEmbeddedShellHasBoth() throws Exception {
        assertThat(Typed.output(
                        scratch,
                        "XDG_CACHE_HOME=$PWD/cache cage shell -c 'run --profile job.toml busybox hostname; cache'"))
                .startsWith("job\n")
                .contains(scratch + "/root.tar.zst");
    }
}
