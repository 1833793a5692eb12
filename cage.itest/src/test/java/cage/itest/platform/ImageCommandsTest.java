package cage.itest.platform;

import static org.assertj.core.api.Assertions.assertThat;

import cage.itest.cli.Typed.Result;
import cage.itest.harness.Run;
import cage.itest.harness.TestImages;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.stream.Stream;
import javax.inject.Inject;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.junit.Test;
import org.osgi.framework.Bundle;

/** {@code run --image}, {@code pull} and {@code cache}, through {@code bin/cage} and Gogo. */
public class ImageCommandsTest extends ImageCommandsBase {
    @Inject
    private CommandProcessor processor;

    @Test
    public void theWordsMeanWhatTheyDoToDockerRun() throws Exception {
        String run = "cage run --image " + image;

        assertThat(output(run + "; " + run + " -- -x y; " + run + " --entrypoint echo z; " + run
                        + " --entrypoint '' busybox echo alone"))
                .isEqualTo("entry default\nentry -x y\nz\nalone\n");
        assertThat(type("cage doctor --image " + image))
                .matches(result -> result.status() == 0 && result.stderr().contains("entry default"));

        output(run + " --detach --output log");
        eventually(() -> assertThat(scratch.resolve("log")).hasContent("entry default"));
    }

    @Test
    public void pullAlwaysAsksOnceAndACachedImageNeedsNoRegistry() throws Exception {
        output("cage run --image " + image);
        images.derive("one", "two", "", "--config.cmd=newer");
        registry.push(images, "two", "tool:one");

        assertThat(output("cage run --pull always --image " + image)).isEqualTo("entry newer\n");
        eventually(() -> assertThat(requestsForTheTag()).isEqualTo(2));

        registry.close();
        assertThat(output("cage run --image " + image)).isEqualTo("entry newer\n");
    }

    @Test
    public void nothingIsPulledUnderLandlockIsolation() throws Exception {
        String run = "cage run --image " + image;
        for (String line :
                new String[] {run + " --isolation landlock", "CAGE_JAVA_OPTS=-Dcage.isolation=landlock " + run}) {
            Result refused = type(line);

            assertThat(refused.status()).isEqualTo(125);
            assertThat(refused.stderr()).contains("image", "landlock");
        }
        assertThat(requestsForTheTag()).isZero();
    }

    @Test
    public void pullPrintsDigestsAndGoesOnAfterAFailure() throws Exception {
        String digest = TestImages.run(
                        "skopeo", "inspect", "--tls-verify=false", "--format={{.Digest}}", "docker://" + image)
                .strip();

        Result result = type("cage pull --json " + registry.host() + "/absent " + image);

        assertThat(result.status()).isEqualTo(125);
        assertThat(result.stderr()).hasLineCount(1).contains("absent");
        assertThat(result.stdout()).contains("\"kind\": \"image\"", "\"digest\": \"" + digest + '"', image);
        assertThat(output("cage cache --remove " + digest.substring(7, 19))).contains(image);
        assertThat(output("cage cache --json")).isEqualTo("[]\n");
    }

    @Test
    public void theCacheHasBothKindsAndSparesAnImageInUse() throws Exception {
        String name = uniqueName();
        closing(() -> type("cage kill " + name));
        output("tar -C " + images.unpack("one") + " -cf root.tar .; cage run --rootfs root.tar true");
        output("cage run --detach --idle --name " + name + " --image " + image);

        assertThat(output("cage cache")).hasLineCount(3).contains("root.tar", image);
        Result cleared = type("cage cache --clear");
        assertThat(cleared.stdout()).contains("root.tar").doesNotContain(image);
        assertThat(cleared.stderr()).isEqualTo("cage: spared the image " + image + ", which a sandbox uses\n");
        assertThat(output("cage exec " + name + " echo no entry point")).isEqualTo("no entry point\n");

        output("cage kill " + name);
        assertThat(output("cage cache --quiet --unused-for 1h")).isEmpty();
        assertThat(output("cage cache --quiet --unused-for 1ms")).isEqualTo(image + "\n");
    }

    @Test
    public void aWorkspaceOfARootAloneHasCheckpointsAndNoChanges() throws Exception {
        String run = "cage run --writable-root --keep-changes w --entrypoint sh --image " + image + " -- -c ";
        output(run + "'echo 1 > /etc/f'; cage changes w --checkpoint one; " + run + "'echo 2 > /etc/f'");

        assertThat(output("cage changes")).containsPattern("\nw .* -\n");
        assertThat(output("cage changes w --json; cage changes w --diff")).isEqualTo("[]\n");
        assertThat(output("cage changes w --rollback one; " + run + "'cat /etc/f'"))
                .isEqualTo("1\n");
        assertThat(output("cage changes w --discard; cage changes --quiet")).isEmpty();
        assertThat(output("cage run --writable-root --report /dev/stdout --image " + image))
                .contains("\"changes\": null");
    }

    @Test
    public void aReferenceWithControlCharactersStaysText() throws Exception {
        output("cp -R layout \"$(printf 'a\\033[2Jb')\"");

        assertThat(output("cage pull oci:\"$(echo a*b)\":one; cage cache; cage cache --json"))
                .doesNotContain("\033")
                .contains("[2Jb:one", "a\\u001b[2Jb:one");
    }

    @Test
    public void bashCompletesAReferenceAcrossItsColons() throws Exception {
        output("cage pull " + image);
        String port = registry.host().substring("127.0.0.1:".length());
        String complete = "bash -c '. " + Run.distribution() + "/share/bash-completion/completions/cage; COMP_LINE=$0;"
                + " COMP_POINT=${#0}; COMP_WORDS=(${0//:/ : }); COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
                + " _cage cage ${COMP_WORDS[-1]}; echo ${COMPREPLY[@]}' ";

        assertThat(output(complete + "'cage pull 127'; " + complete + "'cage run --image 127.0.0.1:" + port + "/t'"))
                .isEqualTo(image + "\n" + port + "/tool:one\n");
    }

    @Test
    public void theEmbeddedShellPullsRunsAndTakesAnImageBack() throws Exception {
        assertThat(output("cage shell -c 'pulled = (pull " + image + "); run --image " + image
                        + " words; cache --quiet --remove $pulled; cache --json'"))
                .isEqualTo("entry words\n" + image + "\n[]\n");
    }

    @Test
    public void anAbsentModuleIsNamedAndTheOtherPartWorks() throws Exception {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        CommandSession session = closing(processor.createSession(InputStream.nullInputStream(), out, out));
        Bundle bundle = Stream.of(context.getBundles())
                .filter(candidate -> candidate.getSymbolicName().equals("cage.image"))
                .findFirst()
                .orElseThrow();
        closing(() -> session.execute("cage:cache --remove " + image));
        closing(bundle::start);

        session.execute("cage:run --image " + image);
        bundle.stop();
        session.execute("cage:pull " + image);

        assertThat(out.toString(StandardCharsets.UTF_8))
                .isEqualTo("entry default\ncage: this needs the bundle cage.image, which is not running\n");
        assertThat(session.execute("cage:cache --json"))
                .asString()
                .startsWith("[")
                .doesNotContain(image);

        output("cp -R " + Run.distribution() + " copy; rm copy/lib/cage.image-*");
        assertThat(output("copy/bin/cage cache --json")).isEqualTo("[]\n");
        assertThat(type("copy/bin/cage run --image " + image))
                .isEqualTo(new Result(125, "", "cage: this needs cage.image on the class path\n"));
    }

    private long requestsForTheTag() throws Exception {
        return registry.log()
                .lines()
                .filter(line -> line.matches(".*\"(GET|HEAD) /v2/tool/manifests/one .*\"cage.*"))
                .count();
    }
}
