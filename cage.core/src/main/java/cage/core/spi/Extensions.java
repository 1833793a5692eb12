package cage.core.spi;

import cage.api.ImageStore;
import cage.api.ProfileFormat;
import cage.api.RootCache;
import cage.api.SandboxListener;
import java.util.List;
import java.util.Optional;

/** The services of others that a backend uses. */
public interface Extensions {
    /** Returns the listeners of this moment. */
    List<SandboxListener> listeners();

    /** Returns the cache that unpacks a root from an archive, if one is installed. */
    Optional<RootCache> rootCache();

    /** Returns the store of container images, if one is installed. */
    Optional<ImageStore> imageStore();

    /** Returns the gateway for filtered networks, if one is installed. */
    Optional<Gateway> gateway();

    /** Returns the reader of ceilings, if one is installed. */
    Optional<ProfileFormat> profileFormat();
}
