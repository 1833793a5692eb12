package cage.api;

/** The name is taken. The message says who holds it. Nothing has run, and the holder is untouched. */
public final class NameInUseException extends SandboxException {
    private static final long serialVersionUID = 1L;

    private final String name;

    /** Creates one; {@code holder} completes the sentence "the name is in use by". */
    public NameInUseException(String name, String holder) {
        super("the name " + name + " is in use by " + holder);
        this.name = name;
    }

    /** Returns the name. */
    public String name() {
        return name;
    }
}
