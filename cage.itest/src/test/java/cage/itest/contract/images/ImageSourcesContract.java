package cage.itest.contract.images;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import cage.api.Image;
import cage.api.ImageStore;
import cage.itest.harness.LoopbackRegistry;
import cage.itest.harness.NeedsNamespaces;
import cage.itest.harness.TestImages;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import javax.inject.Inject;
import org.junit.Before;
import org.junit.Test;

/** Images that umoci and skopeo make, good and bad, from a real registry and from files. */
@NeedsNamespaces("Landlock isolation refuses an image")
public class ImageSourcesContract extends ModelBase {
    private static final String FIRST = """
            mkdir -p etc usr/lib gone/deep emptied; ln -s usr/lib lib; seq 9999 > etc/numbers
            for file in etc/motd etc/old gone/deep/file emptied/old usr/lib/one changes; do echo $file > $file; done
            ln etc/motd etc/issue; chmod 600 etc/old; chmod 755 usr/lib/one
            """;
    private static final String SECOND = """
            rm -r etc/old gone changes; mkdir changes; echo second > changes/now; echo two > usr/lib/two
            ln usr/lib/two usr/lib/too; ln -s /absent etc/dangling
            """;

    @Inject
    private ImageStore store;

    private TestImages images;
    private LoopbackRegistry registry;

    @Before
    public void makeAnImage() throws Exception {
        closing(() -> store.prune(image -> true));
        registry = closing(new LoopbackRegistry(scratch.resolve("registry")));
        images = new TestImages(scratch.resolve("layout"));
        images.empty("base");
        images.derive("base", "base", FIRST, "--config.user=7:7");
    }

    @Test
    public void everySourceAndFormatGivesTheRootThatUmociUnpacks() throws Exception {
        images.derive("base", "app", SECOND);
        // An opaque folder, a name beneath a lower layer's link, and a hard link to a lower layer's file.
        addLayer("app", "app", """
                mkdir emptied lib etc; touch emptied/.wh..wh..opq emptied/new lib/three etc/motd; ln etc/motd etc/again
                tar -cf ../layer.tar emptied lib/three etc/motd etc/again; tar --delete -f ../layer.tar etc/motd
                """);
        images.copy("app", "oci:" + scratch + "/zstd:app", "--dest-compress-format=zstd");
        images.copy("app", "oci-archive:" + scratch + "/oci.tar:app");
        images.copy("app", "docker-archive:" + scratch + "/saved.tar:app:1");
        assertThat(onHost("skopeo inspect --raw oci:zstd:app")).contains("tar+zstd");
        String expected = tree(images.unpack("app"));
        assertThat(expected).contains("etc/again f 644 3", "usr/lib/three").doesNotContain("old", "gone");

        for (String reference : List.of(
                registry.push(images, "app", "app:oci"),
                registry.push(images, "app", "app:v2s2", "--format=v2s2"),
                pushFromHost("zstd:app", "zstd:1", "--preserve-digests"),
                pushIndex("app", architecture()),
                images.reference("app"),
                "oci:" + scratch + "/zstd",
                "oci-archive:" + scratch + "/oci.tar",
                "docker-archive:" + scratch + "/saved.tar:app:1")) {
            Image image = store.pull(reference);

            assertThat(tree(image.folder())).as(reference).isEqualTo(expected);
            assertThat(image.user()).contains("7:7");
            assertThat(store.prune(any -> true)).containsExactly(image);
        }
    }

    @Test
    public void badInputIsNamedAndLeavesTheCacheWhole() throws Exception {
        Image good = store.pull(registry.push(images, "base", "base:1"));
        images.derive("base", "app", SECOND);
        String app = registry.push(images, "app", "app:1");
        Path layer = registry.blob(onHost("skopeo inspect --format '{{index .Layers 1}}' oci:layout:app"));
        byte[] whole = Files.readAllBytes(layer);
        Files.createDirectory(scratch.resolve("victim"));
        addLayer(
                "base",
                "escape",
                "ln -s " + "../".repeat(20) + scratch + "/victim out; touch file;"
                        + " tar -cf ../layer.tar out file --transform=s,^file,out/file,");

        onHost("printf X | dd of=" + layer + " bs=1 seek=100 conv=notrunc status=none");
        assertRefused(app, "is damaged: its digest is");
        onHost("truncate -s 100 " + layer);
        assertRefused(app, "has 100 bytes");
        Files.write(layer, whole);
        assertRefused(registry.push(images, "escape", "escape:1"), "layer 2: ");
        assertThat(scratch.resolve("victim")).isEmptyDirectory();
        assertRefused(pushIndex("app", "ppc64le"), "only for \"linux/s390x\", \"linux/ppc64le\"");
        assertRefusedUnder("cage.archive.max-entries", "5", app);
        assertRefusedUnder("cage.archive.max-size", "40K", app);

        assertThat(store.list()).containsExactly(good);
        assertThat(tree(store.pull(app).folder())).isEqualTo(tree(images.unpack("app")));
    }

    private void assertRefusedUnder(String property, String limit, String reference) throws Exception {
        System.setProperty(property, limit);
        try {
            assertRefused(reference, "more than " + limit);
        } finally {
            System.clearProperty(property);
        }
    }

    private void assertRefused(String reference, String cause) throws Exception {
        String listing = "find " + store.list().get(0).folder() + "/../.. -type f -printf '%p %s\\n' | sort";
        String before = onHost(listing);

        assertThatIOException()
                .isThrownBy(() -> store.pull(reference))
                .withMessageStartingWith("cannot pull " + reference + ": ")
                .withMessageContaining(cause);

        assertThat(onHost(listing)).isEqualTo(before);
    }

    /** The script writes {@code ../layer.tar}. */
    private void addLayer(String base, String tag, String script) throws Exception {
        onHost("(umask 022; cd $(mktemp -d -p .); " + script + "); umoci raw add-layer --image layout:" + base
                + " --tag " + tag + " layer.tar");
    }

    /** Pushes an index with the image under one architecture, after its base under another. */
    private String pushIndex(String tag, String architecture) throws Exception {
        String index =
                "{\"schemaVersion\":2,\"manifests\":[" + item("base", "s390x") + "," + item(tag, architecture) + "]}";
        Files.writeString(scratch.resolve("index"), index);
        onHost("""
                cp -R layout multi; digest=$(sha256sum < index | cut -c-64); cp index multi/blobs/sha256/$digest
                printf '{"schemaVersion":2,"manifests":[{"mediaType":"%s","digest":"sha256:%s","size":%s}]}' \\
                    application/vnd.oci.image.index.v1+json $digest $(wc -c < index) > multi/index.json
                """);
        return pushFromHost("multi", "multi:1", "--all");
    }

    private String item(String tag, String architecture) throws Exception {
        String manifest = "skopeo inspect --raw oci:layout:" + tag;
        return """
                {"mediaType":"application/vnd.oci.image.manifest.v1+json","digest":"sha256:%s","size":%s,
                 "platform":{"os":"linux","architecture":"%s"}}
                """.formatted(
                        onHost(manifest + " | sha256sum | cut -c-64"), onHost(manifest + " | wc -c"), architecture);
    }

    private String pushFromHost(String image, String name, String option) throws Exception {
        String reference = registry.host() + "/" + name;
        onHost("skopeo --insecure-policy copy -q --dest-tls-verify=false " + option + " oci:" + image + " docker://"
                + reference);
        return reference;
    }

    private static String architecture() {
        return System.getProperty("os.arch").replace("aarch64", "arm64");
    }

    /** Returns each name with its kind, mode, links, time and content. */
    private String tree(Path root) throws Exception {
        return onHost(
                "cd " + root + "; { find . -mindepth 1 -type d -printf '%p %y %m\\n' -o -type l -printf '%p %y %l\\n'"
                        + " -o -type f -printf '%p %y %m %n %Ts\\n' -exec sha256sum {} +; } | sort");
    }
}
