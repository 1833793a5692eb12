/**
 * What the commands and their faces share. A face, such as a terminal or Gogo, describes itself as a
 * {@link cage.shell.VerbCaller} and gets a {@link cage.shell.VerbReply}. This is no API: it may change with any release,
 * and only {@code cage.cli} can import it.
 */
@Version("1.0.0")
@NullMarked
package cage.shell;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.versioning.Version;
