/** Turns a failed step into a message and a remedy. */
@NullMarked
package cage.core.explain.impl;

import org.jspecify.annotations.NullMarked;
