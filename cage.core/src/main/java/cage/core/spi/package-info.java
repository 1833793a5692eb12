/**
 * What a backend implements ({@link cage.core.spi.Driver}) and what it gets in return. This is no API: it may change
 * with any release, and only cage's own backends can import it.
 */
@Version("1.0.0")
@NullMarked
package cage.core.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.versioning.Version;
