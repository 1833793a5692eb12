/** The images on disk. {@code ImageCache} has the map of its folder. */
@NullMarked
package cage.image.cache.impl;

import org.jspecify.annotations.NullMarked;
