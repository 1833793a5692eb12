/**
 * What the commands return to Gogo scripts. The fields are also those of the JSON output. A field is null where its
 * value is unknown or does not apply, and text is raw: it may hold control characters.
 */
@Export
@Version("1.0.0")
@NullMarked
package cage.shell.dto;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
