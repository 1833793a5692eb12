/** Finds an image in a registry, a layout or an archive, and hands out its blobs once they are checked. */
@NullMarked
package cage.image.source.impl;

import org.jspecify.annotations.NullMarked;
