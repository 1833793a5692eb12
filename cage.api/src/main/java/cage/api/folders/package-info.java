/** What cage's modules share about a user's folders. This is no API: only those modules can import it. */
@Version("1.0.0")
@NullMarked
package cage.api.folders;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.versioning.Version;
