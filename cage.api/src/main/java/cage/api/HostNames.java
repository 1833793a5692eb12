package cage.api;

import java.net.IDN;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** The names, addresses and ports in a network's rules, as users write them. */
final class HostNames {
    private static final int LONGEST = 253;
    private static final Pattern LABELS = Pattern.compile("[a-z0-9_-]{1,63}(\\.[a-z0-9_-]{1,63})*");

    /** C libraries read such a name as an address, and never look it up. */
    private static final Pattern NUMERIC_END = Pattern.compile("(.*\\.)?([0-9]+|0x[0-9a-f]*)");

    private static final Pattern IPV4 = Pattern.compile("((25[0-5]|(2[0-4]|1[0-9]|[1-9])?[0-9])(\\.(?!$)|$)){4}");
    private static final Pattern IPV6 = Pattern.compile("\\[[0-9A-Fa-f:.]+(%[\\w.]+)?\\]");

    /** Sharp s, final sigma and the joiners. IDNA 2003 maps them to another host than IDNA 2008 does. */
    private static final Pattern AMBIGUOUS = Pattern.compile("[\\x{df}\\x{3c2}\\x{200c}\\x{200d}]");

    private HostNames() {}

    /** Returns a rule without the blanks around it, and refuses a URL. */
    static String rule(String text) {
        String rule = Objects.requireNonNull(text, "rule").strip();
        if (rule.contains("/")) {
            throw new IllegalArgumentException("expected a host, not a URL or a range: " + Text.quoted(rule)
                    + "; leave out the scheme and the path");
        }
        return rule;
    }

    /** Returns a name as DNS has it: in ASCII and lower case, with no dot at its end. */
    static String name(String text) {
        if (AMBIGUOUS.matcher(text).find()) {
            throw new IllegalArgumentException(
                    "programs disagree on which host " + Text.quoted(text) + " is; write its ASCII form, with xn--");
        }
        String name;
        try {
            name = IDN.toASCII(text).toLowerCase(Locale.ROOT).replaceFirst("\\.$", "");
        } catch (IllegalArgumentException e) {
            throw notAName(text);
        }
        if (text.startsWith("[")
                || (name.length() <= LONGEST && NUMERIC_END.matcher(name).matches())) {
            throw new IllegalArgumentException(
                    Text.quoted(text)
                            + " is an address, and a sandbox reaches only names; give it one with host-service NAME:PORT=ADDRESS:PORT");
        }
        if (name.length() > LONGEST || !LABELS.matcher(name).matches()) {
            throw notAName(text);
        }
        return name;
    }

    static boolean isLocal(String name) {
        return name.equals("localhost") || name.endsWith(".localhost");
    }

    /** Returns the address that the text is, if it is one: dotted IPv4, or IPv6 in brackets. */
    static Optional<InetAddress> address(String text) {
        if (!text.startsWith("[") && !IPV4.matcher(text).matches()) {
            return Optional.empty();
        }
        if (text.startsWith("[") && !IPV6.matcher(text).matches()) {
            throw new IllegalArgumentException(Text.quoted(text) + " is not an IPv6 address");
        }
        try {
            // The URI checks the syntax, so that nothing is looked up.
            return Optional.of(InetAddress.getByName(URI.create("//" + text).getHost()));
        } catch (IllegalArgumentException | UnknownHostException e) {
            throw new IllegalArgumentException(Text.quoted(text) + " is not an IPv6 address", e);
        }
    }

    /** Returns a server of the caller's choice: a name, or an address as {@link #format} writes it. */
    static String server(String text) {
        Optional<InetAddress> address = address(text);
        if (address.isEmpty() && text.matches("[0-9.]+")) {
            throw malformed("a name, or an address such as 192.0.2.1 or [::1]", text);
        }
        return address.map(HostNames::format).orElseGet(() -> name(text));
    }

    static String format(InetAddress address) {
        String text = address.getHostAddress();
        return text.contains(":") ? "[" + text + "]" : text;
    }

    /** Splits at the colons that are not in brackets. */
    static String[] fields(String text) {
        return text.split(":(?![^\\[\\]]*+\\])", -1);
    }

    static int port(String text) {
        if (!text.matches("[0-9]{1,5}")) {
            throw new IllegalArgumentException("expected a port from 1 to 65535, not " + Text.quoted(text));
        }
        return Checks.range("a port", Integer.parseInt(text), 1, 65_535);
    }

    static IllegalArgumentException malformed(String expected, String text) {
        return new IllegalArgumentException("expected " + expected + ", not " + Text.quoted(text));
    }

    private static IllegalArgumentException notAName(String text) {
        return new IllegalArgumentException(Text.quoted(text)
                + " is not a host name; write one name, such as example.org, or all beneath one, as *.example.org");
    }
}
