/** Finds sandboxes by name. */
@NullMarked
package cage.core.names.impl;

import org.jspecify.annotations.NullMarked;
