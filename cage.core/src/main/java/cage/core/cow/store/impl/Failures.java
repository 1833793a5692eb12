package cage.core.cow.store.impl;

import cage.api.SandboxException;
import cage.api.Text;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;

/** Words for failed file operations. A message is safe to print, although the program chose the paths in it. */
public final class Failures {
    private static final int NAMES_SHOWN = 10;

    private Failures() {}

    public static SandboxException of(String step, IOException cause) {
        return new SandboxException(Text.printable(step + ": " + reason(cause)), cause);
    }

    public static SandboxException damaged(Path file, RuntimeException cause) {
        Path set = file;
        while (set.getParent() != null && !Text.fileName(set).matches("(kept|layer)-.*")) {
            set = HostFolder.parentOf(set);
        }
        return new SandboxException(
                Text.printable(file + " is damaged: " + cause.getMessage() + ". Save what you need from "
                        + set.resolve("0/upper") + ", and remove " + set),
                cause);
    }

    /** For its commonest errors the JDK's message is the path alone. */
    public static String reason(IOException e) {
        String cause = "";
        if (e instanceof NoSuchFileException) {
            cause = ": No such file or directory";
        } else if (e instanceof AccessDeniedException) {
            cause = ": Permission denied";
        } else if (e instanceof FileAlreadyExistsException) {
            cause = ": File exists";
        } else if (e instanceof DirectoryNotEmptyException) {
            cause = ": Directory not empty";
        }
        return e.getMessage() + cause;
    }

    /** Joins the first few of some names. */
    public static String some(List<String> names) {
        int shown = Math.min(names.size(), NAMES_SHOWN);
        return String.join(", ", names.subList(0, shown))
                + (shown < names.size() ? " and " + (names.size() - shown) + " more" : "");
    }

    public static void checkInterrupt() throws InterruptedIOException {
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("interrupted; no file is half-written, and the call can be repeated");
        }
    }
}
