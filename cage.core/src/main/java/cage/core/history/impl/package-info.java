/** How sandboxes ended: the ends that this JVM saw, the records of those that were let go, and waiting for either. */
@NullMarked
package cage.core.history.impl;

import org.jspecify.annotations.NullMarked;
