/** Wires a backend to Declarative Services and to {@link java.util.ServiceLoader}. */
@Version("1.0.0")
@NullMarked
package cage.core.bootstrap;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.versioning.Version;
