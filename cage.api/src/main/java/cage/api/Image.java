package cage.api;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.osgi.annotation.versioning.ProviderType;

/** An image in the {@link ImageStore}: its root, and how its maker wants it run. Its text is as untrusted as its files. */
@ProviderType
public interface Image {
    /** Returns the digest of the manifest for this machine's platform, such as {@code sha256:…}. */
    String digest();

    /** Returns the references that led to it when they were last pulled. It has none once they have all moved on. */
    List<ImageReference> references();

    /** Returns the root. It never changes, and must not be written. */
    Path folder();

    /** Returns the size of its files in bytes. */
    long size();

    /** Returns when it was last asked for. */
    Instant lastUsed();

    /** Returns its variables, in their order. */
    Map<String, String> env();

    /** Returns its working directory, as an absolute path. */
    Optional<String> directory();

    /** Returns its user as {@code USER} or {@code USER:GROUP}, each a name or a number. */
    Optional<String> user();

    /** Returns the words that come before the arguments of {@link Command#entrypoint}. */
    List<String> entrypoint();

    /** Returns the arguments for a {@link Command#entrypoint} that has none. */
    List<String> command();
}
