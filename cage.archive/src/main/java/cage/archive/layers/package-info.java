/** What {@code cage.image} needs of tar files. This is no API: only that module can import it. */
@Version("1.0.0")
@NullMarked
package cage.archive.layers;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.versioning.Version;
