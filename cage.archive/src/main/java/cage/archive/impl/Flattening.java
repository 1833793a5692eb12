package cage.archive.impl;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What lasts from one layer of an image to the next. {@code LayerStack} has the contract. */
public final class Flattening {
    private final ArchiveTally tally;
    private final RootTree tree;
    private final Ways ways;

    /** Starts with an empty root. */
    public Flattening(Path root, UnaryOperator<@Nullable String> properties) throws IOException {
        ArchiveLimits limits = ArchiveLimits.from(properties);
        tally = new ArchiveTally(limits);
        tree = new RootTree(root.toRealPath(), Modes.OF_IMAGE, limits, () -> {});
        ways = new Ways(tree.root());
    }

    /** Returns the limit in bytes. */
    public static long sizeLimit(UnaryOperator<@Nullable String> properties) throws IOException {
        return ArchiveLimits.from(properties).bytes();
    }

    /** Applies the next layer. */
    public void apply(InputStream layer, MessageDigest diff) throws IOException {
        LayerSource source = new LayerSource(layer);
        try (TarReader tar = TarReader.ofLayer(source, diff, tally)) {
            LayerWriter writer = new LayerWriter(tree, ways);
            for (Member member = tar.next(); member != null; member = tar.next()) {
                writer.add(member, tar);
            }
            writer.finish();
            tar.skipRest();
        } catch (IOException e) {
            Interrupts.check();
            source.rethrowFailure();
            throw e;
        }
        source.rethrowFailure();
    }

    /** Returns the size of the root's files. */
    public long finish() throws IOException {
        tree.finish();
        return tree.bytes();
    }
}
