package cage.api;

import java.util.List;
import java.util.Locale;

/** When an image is fetched from its registry. An image in a local file or folder is always used as it is now. */
public final class PullPolicy extends Named {
    /** Only if the cache lacks it. A tag then stays where it was when it was pulled. */
    public static final PullPolicy MISSING = new PullPolicy("missing");

    /** The registry is asked each time, and must answer. */
    public static final PullPolicy ALWAYS = new PullPolicy("always");

    /** No registry is asked, so the image must be in the cache. */
    public static final PullPolicy NEVER = new PullPolicy("never");

    private PullPolicy(String name) {
        super(name);
    }

    /**
     * Returns the one of this name.
     *
     * @throws IllegalArgumentException if there is none
     */
    public static PullPolicy named(String name) {
        for (PullPolicy policy : List.of(MISSING, ALWAYS, NEVER)) {
            if (policy.name().equals(name.strip().toLowerCase(Locale.ROOT))) {
                return policy;
            }
        }
        throw new IllegalArgumentException("expected missing, always or never, not " + Text.quoted(name));
    }
}
