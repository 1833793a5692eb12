/** The numbers and frames that Java shares with the init. */
@NullMarked
package cage.core.wire.impl;

import org.jspecify.annotations.NullMarked;
