/** Pulls images: from a source, through their layers, into the cache. {@code ImagePuller} is the service. */
@NullMarked
package cage.image.impl;

import org.jspecify.annotations.NullMarked;
