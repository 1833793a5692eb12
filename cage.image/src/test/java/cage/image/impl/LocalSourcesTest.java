package cage.image.impl;

import static cage.image.impl.LayoutMaker.LAYER;
import static cage.image.impl.LayoutMaker.MANIFEST;
import static cage.image.impl.LayoutMaker.gzip;
import static cage.image.impl.LayoutMaker.json;
import static cage.image.impl.LayoutMaker.tar;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import cage.api.Image;
import cage.api.ImageReference;
import cage.api.OutputFiles;
import cage.api.PullPolicy;
import cage.api.PullProgress;
import cage.image.impl.LayoutMaker.Ref;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import org.junit.jupiter.api.Test;

class LocalSourcesTest extends StoreFixture {
    @Test
    void aLayoutNeedsATagOnlyIfItHoldsSeveralImages() throws IOException {
        Ref one = layout.marked("one");
        Ref two = layout.marked("two");
        Ref untagged = layout.marked("untagged");
        assertThat(idOf(layout.publish(one))).isEqualTo("one");
        assertThat(idOf(layout.publish(two.tagged("a"), two.tagged("b")))).isEqualTo("two");
        assertThat(idOf(layout.publish(two.on("linux/arm64"), one.on("linux/amd64"))))
                .isEqualTo("one");

        String several = layout.publish(one.tagged("a"), two.tagged("a:latest"), untagged);

        String listed = "\"a\", \"a:latest\", \"" + untagged.digest() + "\"";
        assertRefused(several, "it holds several images", listed);
        assertRefused(several + ":c", "it has no image \"c\", only " + listed);
        assertThat(idOf(several + ":a")).isEqualTo("one");
        assertThat(idOf(several + ":a:latest")).isEqualTo("two");
        assertThat(idOf(several + ":" + untagged.digest())).isEqualTo("untagged");
    }

    @Test
    void aTagThatTwoOfDockersImagesShareIsNotGuessed() throws IOException {
        String names = "'annotations':{'org.opencontainers.image.ref.name':'latest',"
                + "'io.containerd.image.name':'docker.io/library/%s:latest'}";
        String both = layout.publish(
                layout.marked("one").with(names.formatted("one")),
                layout.marked("two").with(names.formatted("two")));

        assertRefused(both + ":latest", "several images", "docker.io/library/two:latest");
        assertThat(idOf(both + ":two:latest")).isEqualTo("two");
    }

    @Test
    void whatDockerSavesBesideAnImageIsNoSecondImage() throws IOException {
        Ref image = layout.marked("x");
        Ref attached = layout.marked("attestation", "unknown/unknown")
                .with("'annotations':{'io.containerd.manifest.subject':'" + image.digest() + "'}");

        assertThat(idOf(layout.publish(image.tagged("1"), attached))).isEqualTo("x");
    }

    @Test
    void aLinkThatIsTurnedDuringAPullAndBackAgainGivesItsOwnImage() throws Exception {
        layout.publish(layout.marked("blue"));
        LayoutMaker green = new LayoutMaker(scratch.resolve("green"));
        green.publish(green.marked("green"));
        shell("ln -s layout current");
        String reference = "oci:" + scratch + "/current";
        // The store asks the time just after it has looked at the file.
        InstantSource turning = () -> {
            assertThatCode(() -> shell("ln -sfn green current")).doesNotThrowAnyException();
            return Instant.now().plusSeconds(60);
        };
        store = new ImagePuller(properties::get, turning.withZone(ZoneOffset.UTC), "amd64");
        assertThat(idOf(reference)).isEqualTo("green");

        shell("ln -sfn layout current");
        store = storeIn(Duration.ofMinutes(1));

        assertThat(idOf(reference)).isEqualTo("blue");
    }

    @Test
    void aLayoutMayUseSha512AndItsImageStillGoesBySha256() throws IOException {
        layout.algorithm = "sha512";
        Ref manifest = layout.marked("long");
        layout.algorithm = "sha256";

        Image image = store.pull(layout.publish(manifest));

        assertThat(image.folder().resolve("id")).hasContent("long");
        assertThat(image.digest())
                .isEqualTo(layout.blob(MANIFEST, Files.readAllBytes(layout.file(manifest)))
                        .digest());
    }

    @Test
    void onlyRegularFilesInsideALayoutAreOpened() throws Exception {
        Ref layer = layout.layer("id", "linked");
        Ref manifest = layout.image(layer);
        String reference = layout.publish(manifest);

        for (Path file : List.of(layout.folder.resolve("index.json"), layout.file(manifest), layout.file(layer))) {
            Path outside = Files.move(file, scratch.resolve("outside"));
            assertRefused(reference, String.valueOf(file.getFileName()));
            shell("mkfifo " + file);
            assertRefused(reference, "is not a regular file");
            Files.delete(file);
            Files.createSymbolicLink(file, outside);
            assertRefused(reference, "leads out of the image's folder");
            Files.delete(file);
            Files.createSymbolicLink(file, Files.move(outside, layout.folder.resolve("in-" + file.getFileName())));
        }

        assertThat(idOf(reference)).isEqualTo("linked");
    }

    @Test
    void theOlderOutputOfDockerSaveHasSeveralImagesAndLinksForRepeatedLayers() throws Exception {
        Ref one = layout.layer("id", "one");
        Ref two = layout.layer("id", "two");
        Ref first = layout.configuration("linux/amd64", "'User':'app'", one);
        Ref second = layout.configuration("linux/amd64", "", one, two);
        // The folders' names are not their layers' digests.
        String[] folders = {"a".repeat(64), "b".repeat(64), "c".repeat(64)};
        Files.write(scratch.resolve("manifest.json"), json("""
                        [{'Config':'%s.json','RepoTags':['one:1','example.test/one:2'],'Layers':['%s/layer.tar']},
                         {'Config':'%s.json','RepoTags':null,'Layers':['%s/layer.tar','%s/layer.tar']}]
                        """.formatted(
                        first.hex(), folders[0], second.hex(), folders[1], folders[2])));
        shell("""
                mkdir s; mv manifest.json s; cd s; mkdir %1$s %2$s %3$s; ln -s ../%1$s/layer.tar %2$s/layer.tar
                cp %4$s %1$s/layer.tar; cp %5$s %3$s/layer.tar; cp %6$s %7$s.json; cp %8$s %9$s.json
                tar -czf ../saved.tgz *
                """.formatted(
                        folders[0],
                        folders[1],
                        folders[2],
                        layout.file(one),
                        layout.file(two),
                        layout.file(first),
                        first.hex(),
                        layout.file(second),
                        second.hex()));
        String saved = "docker-archive:" + scratch + "/saved.tgz";

        assertRefused(saved, "several images", "\"one:1\", \"example.test/one:2\", \"" + second.digest());
        assertRefused(saved + ":one:2", "it has no image \"one:2\"");
        assertThat(store.pull(saved + ":one:1").user()).contains("app");
        assertThat(idOf(saved + ":docker.io/library/one:1")).isEqualTo("one");
        assertThat(idOf(saved + ":example.test/one:2")).isEqualTo("one");
        assertThat(idOf(saved + ":" + second.digest())).isEqualTo("two");
        assertThat(store.list()).hasSize(2);
    }

    @Test
    void theOutputOfDocker25IsBothKindsOfArchiveAndItsBlobsAreChecked() throws Exception {
        Ref layer = layout.blob(LAYER + "+gzip", gzip(tar("id", "25")));
        Ref configuration = layout.configuration("linux/amd64", "", layout.layer("id", "25"));
        layout.publish(layout.manifest(configuration, layer).tagged("1"));
        String saved = save(configuration, "blobs/sha256/" + layer.hex());
        assertThat(idOf("docker-archive:" + saved + ":app:1")).isEqualTo("25");
        assertThat(idOf("oci-archive:" + saved + ":1")).isEqualTo("25");
        store.prune(image -> true);

        Files.write(layout.file(layer), tar("id", "25"));
        assertRefused("docker-archive:" + save(configuration, "blobs/sha256/" + layer.hex()), "a blob is damaged");
    }

    @Test
    void theNamesInDockersManifestStayInsideItsArchive() throws Exception {
        Ref layer = layout.layer("id", "x");
        Ref configuration = layout.configuration("linux/amd64", "", layer);

        assertRefused("docker-archive:" + save(configuration, layout.file(layer).toString()), "lacks the file");
        assertRefused("docker-archive:" + save(configuration, "../".repeat(20) + layout.file(layer)), "lacks the file");
        assertRefused("docker-archive:" + save(configuration, ""), "is not a regular file");
        assertRefused("docker-archive:" + save(configuration, "a\\u0000"), "holds a NUL");
        assertThat(idOf("docker-archive:" + save(configuration, "./blobs/sha256/" + layer.hex())))
                .isEqualTo("x");
    }

    @Test
    void aSourceOfTheWrongKindNamesTheRightOne() throws Exception {
        layout.publish(layout.marked("x"));
        shell("tar -C layout -cf oci.tar .; mkdir bin; tar -cf root.tar bin; echo [] > manifest.json;"
                + " tar -cf saved.tar manifest.json; mkfifo pipe");

        assertRefused("oci:" + scratch + "/oci.tar", "oci-archive:");
        assertRefused("oci:" + scratch + "/bin", "no OCI layout");
        assertRefused("oci:" + scratch + "/absent", "absent does not exist");
        assertRefused("oci-archive:" + layout.folder, "takes oci:");
        assertRefused("oci-archive:" + scratch + "/saved.tar", "takes docker-archive:");
        assertRefused("docker-archive:" + scratch + "/oci.tar", "takes oci-archive:");
        assertRefused("docker-archive:" + scratch + "/root.tar", "--rootfs");
        assertRefused("docker-archive:" + scratch + "/saved.tar", "holds no container image");
        assertRefused("docker-archive:" + scratch + "/pipe", "not a regular file");
    }

    @Test
    void aLocalImageIsUsedAsItIsNow() throws Exception {
        for (Duration age : List.of(Duration.ZERO, Duration.ofMinutes(1))) {
            store = storeIn(age);
            for (String id : List.of("first " + age, "other " + age)) {
                awaitNextTick();
                String folder = layout.publish(layout.marked(id));
                shell("tar -C layout -cf oci.tar .");
                for (String reference : List.of(folder, "oci-archive:" + scratch + "/oci.tar")) {
                    assertThat(pull(reference, PullPolicy.NEVER).folder().resolve("id"))
                            .hasContent(id);
                    assertThat(idOf(reference)).isEqualTo(id);
                }
            }
        }
        assertThat(store.list()).map(image -> image.references().size()).containsExactlyInAnyOrder(2, 0, 0, 0);

        OutputFiles.delete(layout.folder);
        assertRefused("oci:" + layout.folder, "does not exist");
    }

    @Test
    void whatAPullHadUnpackedOfAnArchiveWhenItDiedGoesWithTheNext() throws Exception {
        layout.publish(layout.marked("x"));
        shell("tar -C layout -cf oci.tar .");

        store.pull(ImageReference.parse("oci-archive:" + scratch + "/oci.tar"), PullPolicy.MISSING, report -> {
            if (report.phase().equals(PullProgress.Phase.WAITING)) {
                assertThatCode(() -> shell("cp -R cage/images/work left")).doesNotThrowAnyException();
            }
        });
        shell("test -n \"$(find left -name index.json)\"; mv left/* cage/images/work");
        store.pull(layout.publish(layout.marked("next")));

        assertThat(images.resolve("work")).isEmptyDirectory();
    }

    @Test
    void anUnchangedArchiveIsNotReadAgain() throws Exception {
        layout.publish(layout.marked("x"));
        shell("tar -C layout -cf oci.tar .");
        String reference = "oci-archive:" + scratch + "/oci.tar";
        store = storeIn(Duration.ofMinutes(1));
        Image image = store.pull(reference);

        properties.put("cage.archive.max-size", "1K");

        assertThat(storeIn(Duration.ofMinutes(1)).pull(reference)).isEqualTo(image);
        awaitNextTick();
        shell("touch oci.tar");
        assertRefused(reference, "more than 1K");
    }

    private String save(Ref configuration, String layer) throws Exception {
        Files.write(
                layout.folder.resolve("manifest.json"),
                json("[{'Config':'blobs/sha256/" + configuration.hex() + "','RepoTags':['app:1'],'Layers':['" + layer
                        + "']}]"));
        shell("tar -C layout -cf saved.tar .");
        return scratch + "/saved.tar";
    }
}
