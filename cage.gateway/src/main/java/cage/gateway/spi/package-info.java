/**
 * What can stand in a connection ({@link cage.gateway.spi.Stage}), and how secrets come to. This is no API: it may change
 * with any release, and only {@code cage.gateway.http} can import it.
 */
@Version("1.0.0")
@NullMarked
package cage.gateway.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.versioning.Version;
