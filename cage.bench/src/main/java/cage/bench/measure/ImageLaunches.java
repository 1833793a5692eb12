package cage.bench.measure;

import cage.api.Cage;
import cage.api.Command;
import cage.api.SandboxLauncher;
import cage.api.SandboxPolicy;
import cage.bench.measure.Session.Scale;
import cage.bench.support.Action;
import cage.bench.support.ImageLayout;
import cage.bench.support.Processes;
import java.io.IOException;

/** Measures of starting the host's /bin/true from an image, and under a writable root. */
final class ImageLaunches {
    private static final Command TRUE = Command.of(Processes.TRUE);

    private ImageLaunches() {}

    /** The registry is gone before the first launch. */
    static void launch(Session session) throws Exception {
        ImageLayout layout = ImageLayout.create(session.scratch()).addLayer(ImageLayout.TRUE);
        SandboxPolicy pulled = pull(layout, session);
        SandboxPolicy local = SandboxPolicy.builder().image(layout.reference()).build();
        try (Crun crun = new Crun(layout)) {
            for (SandboxLauncher launcher : session.launchers()) {
                Race race = new Race()
                        .timing("default root", () -> Processes.launchTrue(launcher))
                        .timing("image", launch(launcher, pulled))
                        .timing("image in a layout", launch(launcher, local))
                        .warmUp(session.seconds(8))
                        .add("crun run", crun);
                session.report("image-launch, " + Session.nameOf(launcher), Scale.TIME, race.run(session.seconds(10)));
            }
        }
    }

    static void writableRoot(Session session) throws Exception {
        SandboxPolicy image = pull(ImageLayout.create(session.scratch()).addLayer(ImageLayout.TRUE), session);
        SandboxPolicy writable = image.toBuilder().writableRoot(true).build();
        for (SandboxLauncher launcher : session.launchers()) {
            Race race = new Race()
                    .timing("read-only image", launch(launcher, image))
                    .timing("writable image", launch(launcher, writable))
                    .timing(
                            "with a fake root",
                            launch(launcher, writable.toBuilder().fakeRoot(true).build()))
                    .timing(
                            "writable default root",
                            launch(
                                    launcher,
                                    SandboxPolicy.builder().writableRoot(true).build()));
            session.report(
                    "writable-root, " + Session.nameOf(launcher),
                    Scale.TIME,
                    race.warmUp(session.seconds(4)).run(session.seconds(10)));
        }
    }

    private static SandboxPolicy pull(ImageLayout layout, Session session) throws IOException, InterruptedException {
        try (DockerRegistry registry = new DockerRegistry(session.scratch())) {
            String reference = registry.push(layout, "true", "gzip");
            Cage.imageStore().pull(reference);
            return SandboxPolicy.builder().image(reference).build();
        }
    }

    private static Action launch(SandboxLauncher launcher, SandboxPolicy policy) {
        return () -> Processes.finish(launcher.start(policy, TRUE));
    }
}
