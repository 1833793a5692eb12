/** Facts about this machine and this JVM. Nothing else in the core reads a system property. */
@Version("1.0.0")
@NullMarked
package cage.core.host;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.versioning.Version;
