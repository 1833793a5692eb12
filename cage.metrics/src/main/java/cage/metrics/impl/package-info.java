/** The listeners, and what they record. */
@NullMarked
package cage.metrics.impl;

import org.jspecify.annotations.NullMarked;
