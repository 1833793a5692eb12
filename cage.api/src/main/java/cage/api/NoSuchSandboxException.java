package cage.api;

/** No live sandbox of this user has the name. */
public final class NoSuchSandboxException extends SandboxException {
    private static final long serialVersionUID = 1L;

    private final String name;

    /** Creates one. */
    public NoSuchSandboxException(String name) {
        super("no sandbox is named " + name);
        this.name = name;
    }

    /** Returns the name. */
    public String name() {
        return name;
    }
}
