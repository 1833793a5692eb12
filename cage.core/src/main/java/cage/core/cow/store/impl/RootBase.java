package cage.core.cow.store.impl;

import cage.api.SandboxException;
import cage.api.Text;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * What the layers of a writable root lie on. It is known by its name, since a cache can drop it and later have it again in
 * another place.
 *
 * @param name says which root it is, as in "the image sha256:..."
 */
public record RootBase(String name, List<Layer.Base> parts) {
    public static final RootBase NONE = new RootBase("", List.of());

    /** Returns a folder of the host that a root shows at a target, which is "" for its top. */
    public static Layer.Base part(Path source, String target) {
        return new Layer.Base(source.toAbsolutePath(), target, 0, 0755);
    }

    /** Returns a layer for each of some copy-on-write folders, and then for each part. */
    public List<Layer> layersAfter(List<Layer.Base> folders, LayerFolder owner) {
        List<Layer> layers = new ArrayList<>();
        folders.forEach(base -> layers.add(new Layer(owner, layers.size(), base, false)));
        parts.forEach(base -> layers.add(new Layer(owner, layers.size(), base, true)));
        return List.copyOf(layers);
    }

    /** Refuses to put layers that were written on this root on another. */
    public void requireSame(RootBase asked) throws SandboxException {
        if (!toString().equals(asked.toString())) {
            throw new SandboxException(Text.printable("these changes were made with " + this + ", not with " + asked
                    + "; give the same root, or another name"));
        }
    }

    /** Without what they lie on, the layers do not tell what was removed. */
    public void requirePresent() throws SandboxException {
        if (!parts.stream().map(Layer.Base::source).allMatch(Files::isDirectory)) {
            throw new SandboxException(Text.printable("they lie on " + name
                    + ", which is no longer where it was; launch a sandbox in the workspace once, and try again"));
        }
    }

    @Override
    public String toString() {
        String places = parts.stream()
                .map(part -> part.target().isEmpty() ? "/" : part.target())
                .collect(Collectors.joining(" "));
        return parts.isEmpty() ? "no writable root" : name + (parts.size() == 1 ? "" : " (writable at " + places + ")");
    }
}
