/**
 * Reads, copies and removes what a command left behind, for {@code OutputFiles}.
 *
 * <p>It is in this module because code that is tested with a fake launcher calls it, with no other jar of cage.
 */
@NullMarked
package cage.api.output.impl;

import org.jspecify.annotations.NullMarked;
