package cage.core.ceiling.impl;

import cage.api.CeilingException;
import cage.api.ImageReference;
import cage.api.PullPolicy;
import cage.api.SandboxPolicy;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** The images of registries that may be a root, and when they are fetched. One in a file is a matter of {@link GrantedPaths}. */
final class ImageClause implements Clause {
    private static final List<PullPolicy> EVER_MORE = List.of(PullPolicy.NEVER, PullPolicy.MISSING, PullPolicy.ALWAYS);

    /** With two more parts, the first is read as it is in any longer name. */
    private static final String ANY_NAME = "x/x:x";

    private final Wording wording;
    private final List<Predicate<ImageReference>> granted;
    private final Optional<PullPolicy> pull;

    ImageClause(Wording wording) throws CeilingException {
        this.wording = wording;
        granted = wording.all("image", text -> pattern(text.strip(), wording.base()));
        pull = wording.policy("pull").map(SandboxPolicy::pull);
    }

    @Override
    public void fill(SandboxPolicy given, SandboxPolicy filled, SandboxPolicy.Builder policy) {
        if (isRemote(given) && given.pull().equals(PullPolicy.MISSING) && pull.equals(Optional.of(PullPolicy.NEVER))) {
            policy.pull(PullPolicy.NEVER);
        }
    }

    @Override
    public void check(SandboxPolicy policy) throws CeilingException {
        if (!isRemote(policy)) {
            return;
        }
        ImageReference image = policy.image().orElseThrow();
        if (granted.stream().noneMatch(pattern -> pattern.test(image))) {
            throw wording.refusal("image", "image " + image);
        }
        if (EVER_MORE.indexOf(policy.pull()) > EVER_MORE.indexOf(pull.orElse(PullPolicy.ALWAYS))) {
            throw wording.refusal("pull", "pull " + policy.pull());
        }
    }

    private static boolean isRemote(SandboxPolicy policy) {
        return policy.image().filter(image -> image.path().isEmpty()).isPresent();
    }

    private static Predicate<ImageReference> pattern(String text, Path base) {
        if (text.equals("*")) {
            return image -> true;
        }
        String stem = text.substring(0, Math.max(text.length() - 2, 0));
        if (text.endsWith("/*")) {
            String sample = remote(stem + "/" + ANY_NAME).toString();
            String start = sample.substring(0, sample.length() - ANY_NAME.length());
            return image -> image.toString().startsWith(start);
        }
        if (text.endsWith(":*")) {
            ImageReference own = remote(stem + ":x");
            return image -> isSameRepository(own, image);
        }
        ImageReference own = ImageReference.parse(text, base);
        // Beside a digest a tag means nothing.
        return image -> isSameRepository(own, image)
                && own.digest().equals(image.digest())
                && (own.digest().isPresent() || own.tag().equals(image.tag()));
    }

    private static ImageReference remote(String text) {
        ImageReference image = ImageReference.parse(text);
        if (image.path().isPresent()) {
            throw new IllegalArgumentException("a * is for registries; grant a folder of images with ro");
        }
        return image;
    }

    private static boolean isSameRepository(ImageReference one, ImageReference other) {
        return one.registry().equals(other.registry()) && one.repository().equals(other.repository());
    }
}
