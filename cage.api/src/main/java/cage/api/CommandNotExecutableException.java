package cage.api;

/** The command exists but lacks permission, a known format, its interpreter or its loader. A shell would exit with 126. */
public final class CommandNotExecutableException extends SandboxException {
    private static final long serialVersionUID = 1L;

    /** Creates one with a message. */
    public CommandNotExecutableException(String message) {
        super(message);
    }
}
