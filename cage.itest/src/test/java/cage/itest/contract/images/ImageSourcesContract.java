package cage.itest.contract.images;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.ImageStore;
import cage.itest.harness.ContractBase;
import cage.itest.harness.LoopbackRegistry;
import cage.itest.harness.TestImages;
import java.util.List;
import javax.inject.Inject;
import org.junit.Test;

/** Images that umoci and skopeo make, from each source. */
public class ImageSourcesContract extends ContractBase {
    @Inject
    private ImageStore store;

    @Test
    public void everySourceGivesTheRoot() throws Exception {
        TestImages images = new TestImages(scratch.resolve("layout"));
        String layout = images.busybox("one", "echo hello > etc/motd", "--config.user=app");
        String pushed =
                closing(new LoopbackRegistry(scratch.resolve("registry"))).push(images, "one", "tools/one:1");
        images.copy("one", "oci-archive:" + scratch + "/oci.tar");
        images.copy("one", "docker-archive:" + scratch + "/saved.tar:one:1");

        for (String reference : List.of(
                pushed, layout, "oci-archive:" + scratch + "/oci.tar", "docker-archive:" + scratch + "/saved.tar")) {
            assertThat(store.pull(reference).folder().resolve("etc/motd")).hasContent("hello");
            assertThat(store.pull(reference).user()).contains("app");
            assertThat(store.prune(image -> true)).hasSize(1);
        }
    }
}
