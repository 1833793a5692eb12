/** The TOML format, and the factory configuration that has the same keys. */
@NullMarked
package cage.profile.impl;

import org.jspecify.annotations.NullMarked;
