package cage.core.host;

import java.util.Optional;

/** The processors that cage runs on. Both are 64-bit and little-endian. */
public enum Architecture {
    X86_64("x86_64", 0xC000_003E),
    AARCH64("aarch64", 0xC000_00B7);

    private final String folder;
    private final int auditCode;

    Architecture(String folder, int auditCode) {
        this.folder = folder;
        this.auditCode = auditCode;
    }

    /** Returns this JVM's processor, or empty if cage does not run on it. */
    public static Optional<Architecture> current() {
        return switch (System.getProperty("os.arch", "")) {
            case "amd64", "x86_64" -> Optional.of(X86_64);
            case "aarch64" -> Optional.of(AARCH64);
            default -> Optional.empty();
        };
    }

    /** Returns the name of the folder that holds this processor's native files, as {@code uname -m} prints it. */
    public String folder() {
        return folder;
    }

    /** Returns the {@code AUDIT_ARCH_} constant that the kernel shows a filter for a native call. */
    public int auditCode() {
        return auditCode;
    }
}
