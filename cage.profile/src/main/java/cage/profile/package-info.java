/** Loads policies from TOML profiles. Start at {@link cage.profile.Profiles}. */
@Export
@Version("1.0.0")
@NullMarked
package cage.profile;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
