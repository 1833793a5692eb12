package cage.core.wire.impl;

import cage.api.SandboxException;
import cage.api.Text;
import cage.core.host.Host;
import java.util.concurrent.ThreadLocalRandom;

/** Sandbox names, and the abstract sockets that they stand for. */
public final class Names {
    public static final String INFO_SUFFIX = "/info";

    private static final int LONGEST = 64;

    private Names() {}

    /**
     * Returns the name.
     *
     * @throws IllegalArgumentException if it is not one
     */
    public static String check(String name) {
        if (!isValid(name)) {
            String shown = name.length() > 2 * LONGEST ? name.substring(0, 2 * LONGEST) + "..." : name;
            throw new IllegalArgumentException(
                    "a sandbox's name must be 1 to 64 of A-Z a-z 0-9 . _ - and start with a letter or digit: \""
                            + Text.printable(shown) + '"');
        }
        return name;
    }

    /** Returns a name of 60 random bits that starts with a letter, so that no shell reads it as a number. */
    public static String generate() {
        return "box-"
                + Long.toString(1L << 60 | ThreadLocalRandom.current().nextLong(1L << 60), 32)
                        .substring(1);
    }

    /** Returns the socket that holds a name. */
    public static String address(String name) throws SandboxException {
        return "cage/" + Host.current().uid() + "/" + name;
    }

    /** Returns the socket that describes a sandbox. */
    public static String infoAddress(String name) throws SandboxException {
        return address(name) + INFO_SUFFIX;
    }

    /** Returns the socket that tells how a sandbox ends. */
    public static String endAddress(String name) throws SandboxException {
        return address(name) + "/end";
    }

    public static boolean isValid(String name) {
        for (int i = 0; i < name.length(); i++) {
            char c = name.charAt(i);
            if (!(c < 0x80 && Character.isLetterOrDigit(c)) && (i == 0 || "._-".indexOf(c) < 0)) {
                return false;
            }
        }
        return !name.isEmpty() && name.length() <= LONGEST;
    }
}
