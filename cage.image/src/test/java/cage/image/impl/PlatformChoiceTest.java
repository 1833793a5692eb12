package cage.image.impl;

import static cage.image.impl.LayoutMaker.INDEX;
import static cage.image.impl.LayoutMaker.gzip;
import static cage.image.impl.LayoutMaker.json;
import static cage.image.impl.LayoutMaker.tar;
import static org.assertj.core.api.Assertions.assertThat;

import cage.api.ImageStore;
import cage.api.PullPolicy;
import cage.image.impl.LayoutMaker.Ref;
import java.io.IOException;
import java.time.Clock;
import org.junit.jupiter.api.Test;

class PlatformChoiceTest extends StoreFixture {
    @Test
    void anIndexGivesEachMachineItsOwnFromOneCache() throws IOException {
        String reference = registry.tag(
                "1",
                layout.index(
                        layout.marked("windows", "windows/amd64").on("windows/amd64"),
                        layout.marked("arm", "linux/arm64/v8").on("linux/arm64/v8"),
                        layout.marked("v2", "linux/amd64/v2").on("linux/amd64/v2"),
                        layout.marked("plain").on("linux/amd64"),
                        layout.marked("second").on("linux/amd64")));
        ImageStore arm = new ImagePuller(properties::get, Clock.systemUTC(), "aarch64");

        assertThat(idOf(reference)).isEqualTo("plain");
        assertThat(arm.pull(reference).folder().resolve("id")).hasContent("arm");
        assertThat(pull(reference, PullPolicy.NEVER).folder().resolve("id")).hasContent("plain");
    }

    @Test
    void nestedIndexesAreSearchedAndWhatIsNoImageIsPassedOver() throws IOException {
        Ref other = layout.marked("no image");
        Ref inner = layout.index(
                other.on("unknown/unknown"),
                other.on("linux/amd64").with("'annotations':{'vnd.docker.reference.type':'attestation-manifest'}"),
                other.on("linux/amd64").with("'artifactType':'application/spdx+json'"),
                other.on("linux/amd64").as("application/xml"),
                layout.marked("unlabelled arm", "linux/arm64"),
                layout.marked("wanted"));
        Ref top = layout.index(layout.index(other.on("linux/s390x")), inner);

        assertThat(idOf(registry.tag("1", top))).isEqualTo("wanted");
    }

    @Test
    void aMissingPlatformListsThoseThereAre() throws IOException {
        Ref image = layout.marked("x");

        assertRefused(
                layout.index(image.on("linux/arm/v7"), image.on("unknown/unknown"), image.on("linux/s390x\\u001b")),
                "it has no image for linux/amd64, only for \"linux/s390x\\x1b\", \"linux/arm/v7\"");
        assertRefused(layout.marked("x", "linux/arm64"), "no image for linux/amd64, only for \"linux/arm64\"");
        assertRefused(layout.marked("x", "windows/amd64"), "only for \"windows/amd64\"");
        assertRefused(layout.index(image.on("unknown/unknown")), "it holds no container image");
    }

    @Test
    void indexesThatMultiplyAreNotFollowedForEver() throws IOException {
        Ref level = layout.index();
        for (int i = 0; i < 20; i++) {
            level = layout.index(level, level, level);
        }

        assertRefused(level, "more than 32 indexes and manifests");
    }

    @Test
    void dockersMediaTypesServe() throws IOException {
        String docker = "application/vnd.docker.";
        Ref configuration = layout.configuration("linux/amd64", "", layout.layer("id", "v2s2"));
        Ref layer = layout.blob(docker + "image.rootfs.diff.tar.gzip", gzip(tar("id", "v2s2")));
        String type = docker + "distribution.manifest.v2+json";
        Ref manifest = layout.blob(
                type,
                json("{'schemaVersion':2,'mediaType':'" + type + "','config':"
                        + configuration.as(docker + "container.image.v1+json") + ",'layers':[" + layer + "]}"));
        Ref list = layout.blob(
                INDEX,
                json("{'schemaVersion':2,'mediaType':'" + docker + "distribution.manifest.list.v2+json','manifests':["
                        + manifest.on("linux/amd64") + "]}"));

        assertThat(idOf(registry.tag("1", list))).isEqualTo("v2s2");
    }
}
