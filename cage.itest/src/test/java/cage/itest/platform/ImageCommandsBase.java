package cage.itest.platform;

import cage.itest.cli.Typed;
import cage.itest.cli.Typed.Result;
import cage.itest.harness.LoopbackRegistry;
import cage.itest.harness.PlatformBase;
import cage.itest.harness.TestImages;
import org.junit.Before;

/** A registry with an image of busybox, and a {@code cage} whose cache and workspaces are the test's own. */
public abstract class ImageCommandsBase extends PlatformBase {
    static final String OWN_FOLDERS = "export XDG_CACHE_HOME=$PWD/cache XDG_STATE_HOME=$PWD/state; ";

    TestImages images;
    LoopbackRegistry registry;

    /** Its entry point is {@code echo entry}, and its command {@code default}. */
    String image;

    @Before
    public void pushAnImage() throws Exception {
        for (String program : new String[] {"busybox", "docker-registry", "skopeo", "umoci"}) {
            assumeProgram(program);
        }
        images = new TestImages(scratch.resolve("layout"));
        images.busybox("one", "", "--config.entrypoint=echo", "--config.entrypoint=entry", "--config.cmd=default");
        registry = closing(new LoopbackRegistry(scratch.resolve("registry")));
        image = registry.push(images, "one", "tool:one");
    }

    final String output(String line) throws Exception {
        return Typed.output(scratch, OWN_FOLDERS + line);
    }

    final Result type(String line) throws Exception {
        return Typed.run(scratch, OWN_FOLDERS + line);
    }
}
