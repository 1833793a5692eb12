package cage.gateway.inspect.impl;

import cage.gateway.spi.DeniedException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads a line that may be a request's first, a byte at a time. It recognises a request as loosely as the most lenient
 * server does, and notes whether the line is as RFC 9112 has it.
 */
final class RequestLine {
    /** What the line is, as far as it is read. */
    enum Kind {
        UNKNOWN,
        /** Read as far as {@code HTTP/}. */
        REQUEST,
        OTHER
    }

    private enum Part {
        LEAD,
        METHOD,
        GAP,
        TARGET,
        PROTOCOL
    }

    private static final String PROTOCOL = "HTTP/";
    private static final Pattern ABSOLUTE = Pattern.compile("[A-Za-z][A-Za-z0-9+.-]*://([^/?]*)");
    private static final int METHOD_KEPT = 16;

    /** More than a scheme, the longest name and a port, so an authority that is cut here matches no destination. */
    private static final int TARGET_KEPT = 320;

    private static final int SCHEME_KEPT = 16;

    private final StringBuilder method = new StringBuilder();
    private final StringBuilder target = new StringBuilder();
    private Part part = Part.LEAD;
    private int matched;
    private boolean tokenMethod = true;
    private boolean webTarget;
    private boolean afterNul;
    private boolean regular = true;

    /** Takes the next byte. The first answer other than {@code UNKNOWN} is the last. */
    Kind take(int b) {
        if (b == '\n' && part != Part.LEAD) {
            return Kind.OTHER;
        }
        return switch (part) {
            case LEAD -> lead(b);
            case METHOD -> inMethod(b);
            case GAP -> gap(b);
            case TARGET -> inTarget(b);
            case PROTOCOL -> inProtocol(b);
        };
    }

    private Kind lead(int b) {
        if (b <= ' ' || b == 0x7f || isBlank(b)) {
            regular &= b == '\r' || b == '\n';
            afterNul |= b == 0;
            return Kind.UNKNOWN;
        }
        part = Part.METHOD;
        return inMethod(b);
    }

    private Kind inMethod(int b) {
        if (isBlank(b)) {
            regular &= b == ' ';
            part = Part.GAP;
        } else if (b < ' ' || b >= 0x7f) {
            return Kind.OTHER;
        } else {
            tokenMethod &= MessageScanner.isToken(b);
            if (method.length() < METHOD_KEPT) {
                method.append((char) b);
            }
        }
        return Kind.UNKNOWN;
    }

    private Kind gap(int b) {
        if (isBlank(b)) {
            regular = false;
            return Kind.UNKNOWN;
        }
        part = Part.TARGET;
        return inTarget(b);
    }

    private Kind inTarget(int b) {
        // The two blanks above ASCII are also bytes of UTF-8, which some clients leave unescaped.
        if (b <= ' ' && isBlank(b)) {
            regular &= b == ' ';
            part = Part.PROTOCOL;
        } else if (b < ' ' || b == 0x7f) {
            regular = false;
            return webTarget ? Kind.UNKNOWN : Kind.OTHER;
        } else if (target.length() < TARGET_KEPT) {
            target.append((char) b);
            if (b == '/' && !webTarget && target.length() <= SCHEME_KEPT) {
                webTarget = target.length() == 1 || ABSOLUTE.matcher(target).lookingAt();
            }
        }
        return Kind.UNKNOWN;
    }

    private Kind inProtocol(int b) {
        char expected = PROTOCOL.charAt(matched);
        regular &= b == expected;
        if (b == expected || b == Character.toLowerCase(expected)) {
            matched++;
            if (matched == PROTOCOL.length()) {
                return tokenMethod ? Kind.REQUEST : Kind.OTHER;
            }
            return Kind.UNKNOWN;
        }
        // Some servers allow blanks in a target.
        boolean goesOn = webTarget || (matched == 0 && isBlank(b));
        matched = 0;
        return goesOn ? Kind.UNKNOWN : Kind.OTHER;
    }

    /** What some server splits a request line at. */
    private static boolean isBlank(int b) {
        return (b >= '\t' && b <= '\r') || (b >= 0x1c && b <= ' ') || b == 0x85 || b == 0xa0;
    }

    /** Whether there has been more than empty lines. */
    boolean begun() {
        return part != Part.LEAD || !regular;
    }

    boolean regular() {
        return regular;
    }

    /** Whether the line could be a request with no version, after which some servers read headers all the same. */
    boolean resemblesRequest() {
        return webTarget || matched == PROTOCOL.length();
    }

    /** Any protocol can follow the PROXY protocol's header, whose second version has a NUL and then QUIT. */
    boolean isProxyHeader() {
        return hasMethod("PROXY") || (afterNul && hasMethod("QUIT"));
    }

    boolean hasMethod(String name) {
        return name.contentEquals(method);
    }

    /** Refuses a target that is, or that a server could read as, another host's. */
    void requireTarget(Destination destination) throws DeniedException {
        Matcher absolute = ABSOLUTE.matcher(target);
        if (absolute.lookingAt()) {
            destination.requireAuthority("the request's host", absolute.group(1));
        } else if (target.indexOf("/") != 0 && !"*".contentEquals(target)) {
            throw new DeniedException("the HTTP request's target is malformed");
        }
    }

    boolean hasAbsoluteTarget() {
        return ABSOLUTE.matcher(target).lookingAt();
    }
}
