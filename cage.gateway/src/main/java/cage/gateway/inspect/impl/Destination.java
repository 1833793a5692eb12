package cage.gateway.inspect.impl;

import cage.gateway.spi.DeniedException;
import io.netty.util.AsciiString;

/** The name and port that the sandbox connected to, which all that it then asks for must match. */
record Destination(String host, int port, boolean hostService) {
    private static final int MAX_QUOTED = 100;

    /** Whether the server is likely to be a web server, so that a doubt is settled against the sandbox. */
    boolean web() {
        return !hostService && (port == 80 || port == 443);
    }

    void requireName(String what, String name) throws DeniedException {
        if (!isHost(name)) {
            throw differs(what, name, host);
        }
    }

    /** As {@link #requireName}, but the port may follow. */
    void requireAuthority(String what, String authority) throws DeniedException {
        int colon = authority.indexOf(':');
        if (!isHost(colon < 0 ? authority : authority.substring(0, colon))) {
            throw differs(what, authority, host);
        }
        if (colon >= 0 && !authority.substring(colon + 1).equals(Integer.toString(port))) {
            throw differs(what, authority, host + ":" + port);
        }
    }

    private boolean isHost(String name) {
        if (host.equals("localhost") && name.equals("127.0.0.1")) {
            return true;
        }
        return AsciiString.contentEqualsIgnoreCase(
                host, name.endsWith(".") ? name.substring(0, name.length() - 1) : name);
    }

    /** The sandbox chose the text, and a terminal may show it. */
    private static DeniedException differs(String what, String text, String expected) {
        StringBuilder shown = new StringBuilder();
        text.chars().limit(MAX_QUOTED).forEach(c -> shown.append(c >= ' ' && c < 0x7f && c != '"' ? (char) c : '?'));
        if (text.length() > MAX_QUOTED) {
            shown.append("...");
        }
        return new DeniedException(what + " \"" + shown + "\" differs from " + expected);
    }
}
