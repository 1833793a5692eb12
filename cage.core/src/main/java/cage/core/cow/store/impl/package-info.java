/**
 * Where copy-on-write layers lie: each sandbox's {@link cage.core.cow.store.impl.LayerFolder} beneath the user's
 * {@link cage.core.cow.store.impl.LayerHome}, with the files that describe it.
 */
@NullMarked
package cage.core.cow.store.impl;

import org.jspecify.annotations.NullMarked;
