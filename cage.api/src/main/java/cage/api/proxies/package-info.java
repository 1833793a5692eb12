/** What cage's modules share about the proxies of this host. This is no API: only those modules can import it. */
@Version("1.0.0")
@NullMarked
package cage.api.proxies;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.versioning.Version;
