package cage.core.wire.impl;

/** What the init does with a call that it is handed, in the order of {@code enum service}. */
public enum Service {
    NONE,
    PATHS,
    READ_LINK,
    ACCESS,
    STAT,
    REMOVE,
    OPEN,
    CHMOD,
    CHOWN,
    UTIME,
    UTIMES,
    UTIMENS,
    TRUNCATE,
    SOCKET,
    ADDRESS,
    LISTEN,
    FORK,
    VFORK,
    KILL,
    SIGNAL,
    OTHER_PROCESS,
    QUESTION,
    CLOCK,
    GROUP,
    UNAME,
    SYSINFO;

    /** Returns its number in the init's table. */
    @SuppressWarnings("EnumOrdinal") // a test compares the order with the header's
    public byte code() {
        return (byte) ordinal();
    }
}
