/** What the cache of roots and the cache of images share. This is no API: only {@code cage.image} can import it. */
@Version("1.0.0")
@NullMarked
package cage.archive.cache;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.versioning.Version;
