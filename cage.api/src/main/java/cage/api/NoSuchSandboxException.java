package cage.api;

/** No live sandbox of this user has the name or, in a {@link ChangeStore}, no kept changes have. */
public final class NoSuchSandboxException extends SandboxException {
    private static final long serialVersionUID = 1L;

    private final String name;

    /** Creates one. */
    public NoSuchSandboxException(String name) {
        this(name, "no sandbox is named " + name);
    }

    /** Creates one with a message. */
    public NoSuchSandboxException(String name, String message) {
        super(message);
        this.name = name;
    }

    /** Returns the name. */
    public String name() {
        return name;
    }
}
