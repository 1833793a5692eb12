/**
 * Finds the JDK and the code of a {@code JavaCommand}.
 *
 * <p>It is in this module because code that is tested with a fake launcher calls it, with no other jar of cage.
 */
@NullMarked
package cage.api.classpath.impl;

import org.jspecify.annotations.NullMarked;
