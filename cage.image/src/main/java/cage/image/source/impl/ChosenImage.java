package cage.image.source.impl;

import cage.image.manifest.impl.BlobDescriptor;
import cage.image.manifest.impl.Digest;
import cage.image.manifest.impl.ImageConfiguration;
import java.util.List;

/**
 * The image for this machine.
 *
 * @param digest the SHA-256 of its manifest
 * @param aliases every digest that led to it: its manifest's, and those of the indexes on the way
 */
public record ChosenImage(
        Digest digest, List<Digest> aliases, List<BlobDescriptor> layers, ImageConfiguration configuration) {}
