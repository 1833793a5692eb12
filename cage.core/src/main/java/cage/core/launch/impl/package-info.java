/** Launches, handles and pools. */
@NullMarked
package cage.core.launch.impl;

import org.jspecify.annotations.NullMarked;
