package cage.api;

/** The command does not exist inside the sandbox. A shell would exit with 127. */
public final class CommandNotFoundException extends SandboxException {
    private static final long serialVersionUID = 1L;

    /** Creates one with a message. */
    public CommandNotFoundException(String message) {
        super(message);
    }
}
