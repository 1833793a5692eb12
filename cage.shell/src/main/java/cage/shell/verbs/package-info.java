/**
 * The commands, written once. A face hands the words that were typed to a {@link cage.shell.verbs.Verb}. This is no API:
 * it may change with any release, and only {@code cage.cli} can import it.
 */
@Version("1.0.0")
@NullMarked
package cage.shell.verbs;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.versioning.Version;
