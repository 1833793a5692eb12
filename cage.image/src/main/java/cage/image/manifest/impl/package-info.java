/** Reads the documents of an image: indexes, manifests and configurations. They are hostile input. */
@NullMarked
package cage.image.manifest.impl;

import org.jspecify.annotations.NullMarked;
