package cage.api;

/** A limit that can end a run. Its name is that of its option, such as {@code timeout}. Later releases may add limits. */
public final class Limit extends Named {
    /** The wall time of the policy or of the command. */
    public static final Limit TIMEOUT = new Limit("timeout");

    /** The CPU time of all processes together. */
    public static final Limit CPU_TIME = new Limit("cpu-time");

    /** The memory of all processes together. */
    public static final Limit MEMORY = new Limit("memory");

    /** The bytes written to stdout and stderr together. */
    public static final Limit MAX_OUTPUT = new Limit("max-output");

    /** The size of one file: the command died of SIGXFSZ. */
    public static final Limit FILE_SIZE = new Limit("file-size");

    /** The size of the copy-on-write layers. */
    public static final Limit COW_SIZE = new Limit("cow-size");

    /**
     * The host removed, replaced or renamed a {@linkplain SandboxPolicy.Builder#hide(String) hidden} or protected path in
     * a bind, or renamed a folder on the way to one in a copy-on-write folder. Either bares it. No option has this name.
     */
    public static final Limit REPLACED_PATH = new Limit("replaced-path");

    private Limit(String name) {
        super(name);
    }
}
