/**
 * Unpacks tar files into a cache of roots. An archive is hostile input.
 *
 * <p>{@code ArchiveRoots} is the service. {@code Archive} identifies a file, {@code TarReader} reads its members within
 * {@code ArchiveLimits}, through {@code Compression} and {@code TarBlocks}. {@code RootWriter} puts them on disk, and
 * {@code CacheFolder} publishes the result in one step.
 *
 * <p>For the layers of an image, {@code LayerWriter} takes the place of {@code RootWriter}, and {@code Ways} follows links
 * inside the root. Both writers decide where a member belongs, and leave the disk to {@code RootTree}.
 */
@NullMarked
package cage.archive.impl;

import org.jspecify.annotations.NullMarked;
