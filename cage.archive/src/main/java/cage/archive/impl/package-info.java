/**
 * Unpacks tar files into a cache of roots. An archive is hostile input.
 *
 * <p>{@code ArchiveRoots} is the service. {@code Archive} identifies a file, {@code TarReader} reads its members within
 * {@code ArchiveLimits}, through {@code Compression} and {@code TarBlocks}. {@code RootWriter} puts them on disk, and
 * {@code CacheFolder} publishes the result in one step.
 */
@NullMarked
package cage.archive.impl;

import org.jspecify.annotations.NullMarked;
