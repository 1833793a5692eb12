/** The image store as a service. */
@NullMarked
package cage.image.impl;

import org.jspecify.annotations.NullMarked;
