package cage.api;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The name of a container image.
 *
 * <table>
 *   <caption>Forms</caption>
 *   <tr><td>{@code [REGISTRY/]NAME[:TAG][@DIGEST]}<td>In a registry, read as Docker reads it
 *   <tr><td>{@code oci:DIR[:TAG]}<td>In an OCI layout
 *   <tr><td>{@code oci-archive:FILE[:TAG]}<td>In a tar file of one
 *   <tr><td>{@code docker-archive:FILE[:NAME:TAG]}<td>In the output of {@code docker save}
 * </table>
 *
 * <p>A path ends at its first colon, unless that is written {@code \:}.
 */
public final class ImageReference {
    /** Where an image lies. */
    public static final class Source extends Named {
        /** A registry. */
        public static final Source REGISTRY = new Source("registry");

        /** A folder in the OCI layout. */
        public static final Source OCI_LAYOUT = new Source("oci");

        /** A tar file of an OCI layout. */
        public static final Source OCI_ARCHIVE = new Source("oci-archive");

        /** The output of {@code docker save}. */
        public static final Source DOCKER_ARCHIVE = new Source("docker-archive");

        private Source(String name) {
            super(name);
        }
    }

    private final Source source;
    private final @Nullable HostPath path;
    private final String registry;
    private final String repository;
    private final @Nullable String tag;
    private final @Nullable String digest;
    private final String text;

    ImageReference(String registry, String repository, @Nullable String tag, @Nullable String digest) {
        source = Source.REGISTRY;
        path = null;
        this.registry = registry;
        this.repository = repository;
        this.tag = tag;
        this.digest = digest;
        text = registry + "/" + repository + (tag == null ? "" : ":" + tag) + (digest == null ? "" : "@" + digest);
    }

    private ImageReference(Source source, String path, @Nullable String tag) {
        this.source = source;
        this.path = HostPath.of(path);
        registry = "";
        repository = "";
        this.tag = tag;
        digest = null;
        text = source + ":" + OptionValues.escape(path) + (tag == null ? "" : ":" + tag);
    }

    /**
     * Reads a reference. A relative path starts at the JVM's working directory.
     *
     * @throws IllegalArgumentException if it has none of the forms
     */
    public static ImageReference parse(String text) {
        return parse(text, Path.of(""));
    }

    /** Like {@link #parse(String)}, with the folder at which a relative path starts. */
    public static ImageReference parse(String text, Path base) {
        Checks.text("image", text);
        for (Source source : List.of(Source.OCI_LAYOUT, Source.OCI_ARCHIVE, Source.DOCKER_ARCHIVE)) {
            if (text.startsWith(source + ":")) {
                List<String> parts =
                        OptionValues.split(text.substring(source.name().length() + 1));
                String tag = parts.size() == 1 ? null : String.join(":", parts.subList(1, parts.size()));
                if (parts.contains("")) {
                    throw new IllegalArgumentException(
                            "image " + Text.quoted(text) + ": expected " + source + ":PATH or " + source + ":PATH:TAG");
                }
                return new ImageReference(source, OptionValues.resolve(parts.get(0), base), tag);
            }
        }
        return RegistryNames.parse(text.strip());
    }

    /** Returns where the image lies. */
    public Source source() {
        return source;
    }

    /** Returns the absolute path of a local image's file or folder. */
    public Optional<HostPath> path() {
        return Optional.ofNullable(path);
    }

    /**
     * Returns the same local image in another file or folder.
     *
     * @throws IllegalStateException for an image in a registry
     */
    public ImageReference at(Path file) {
        if (path == null) {
            throw new IllegalStateException("the image " + text + " has no path");
        }
        return new ImageReference(source, OptionValues.absolute(HostPath.of(file)), tag);
    }

    /** Returns the registry's host with any port, {@code docker.io} by default. It is empty for a local image. */
    public String registry() {
        return registry;
    }

    /** Returns the name in the registry, such as {@code library/python}. It is empty for a local image. */
    public String repository() {
        return repository;
    }

    /** Returns the tag. An image in a registry has {@code latest} if it was given neither a tag nor a digest. */
    public Optional<String> tag() {
        return Optional.ofNullable(tag);
    }

    /** Returns the digest, such as {@code sha256:…}. With one, the tag is ignored. */
    public Optional<String> digest() {
        return Optional.ofNullable(digest);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ImageReference that && source.equals(that.source) && text.equals(that.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    /** Returns the full form, such as {@code docker.io/library/python:latest}, which {@link #parse} reads back. */
    @Override
    public String toString() {
        return text;
    }
}
