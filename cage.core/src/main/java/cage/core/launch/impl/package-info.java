/** Launchers and pools, and the {@link cage.core.launch.impl.Gate} that every policy passes. */
@NullMarked
package cage.core.launch.impl;

import org.jspecify.annotations.NullMarked;
