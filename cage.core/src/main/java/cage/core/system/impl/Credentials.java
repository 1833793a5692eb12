package cage.core.system.impl;

import java.nio.charset.StandardCharsets;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds credentials in a file of settings. This is a second line of defence, behind the choice of files. */
final class Credentials {
    /** @param pattern matches from the cue on; its one group is the secret */
    private record Form(List<String> cues, Pattern pattern) {}

    private static final String KEYS = "password passwd passphrase secret token _key -key apikey auth _pat _pw pwd";

    /** Not clientAuth, which is a switch, nor the PublicKeyToken in the name of a .NET assembly. */
    private static final String KEY = "(?:" + KEYS.replace(' ', '|') + ")(?<![a-z]auth|publickeytoken)";

    private static final String ASSIGNS = "(?:\"[ \\t]+value=|[\"']?[ \\t]*(?:=>|[=:]|<-)[ \\t]*|>)[\"']?";

    /** Switches, paths and references to variables are no secrets. */
    private static final String HARMLESS = "(?![$%&{/`]|(?:true|false|yes|no|on|off|none|null|[01])\\b)";

    /** Quoted, or one word that ends its line or element. Prose is neither. */
    private static final String VALUE = "((?<=\")[^\"\\n]{1,4096}+(?=\")|(?<=')[^'\\n]{1,4096}+(?=')"
            + "|[^\\s\"'<>]{1,4096}+(?=[ \\t]*(?:[#;\\r\\n]|</|$)))";

    private static final List<Form> FORMS = List.of(
            new Form(Choice.items(KEYS), Pattern.compile(KEY + ASSIGNS + HARMLESS + VALUE)),
            // In a query, a connection string or a command line.
            new Form(Choice.items(KEYS), Pattern.compile(KEY + "=" + HARMLESS + "([^\\s\"'<>&;]{1,4096}+)")),
            new Form(List.of("://"), Pattern.compile("://([^\\s/@\"'<>]{1,4096}+)@")),
            new Form(List.of("bearer "), Pattern.compile("bearer ([\\w.~+/=-]{16,4096}+)")),
            new Form(List.of("private key-----"), Pattern.compile("private key-----\\s*([^-]+)")));

    private Credentials() {}

    /** Returns the content with an x for each byte of a credential, or the same array if it has none or is no text. */
    static byte[] blank(byte[] content) {
        String text = new String(content, StandardCharsets.ISO_8859_1);
        if (text.indexOf(0) >= 0) {
            return content;
        }
        BitSet secret = find(text.toLowerCase(Locale.ROOT));
        if (secret.isEmpty()) {
            return content;
        }
        byte[] blanked = content.clone();
        secret.stream().forEach(at -> blanked[at] = 'x');
        return blanked;
    }

    /** Searching for the cues first keeps this quick on megabytes, also in a JVM that has just started. */
    private static BitSet find(String text) {
        BitSet secret = new BitSet();
        for (Form form : FORMS) {
            Matcher matcher = form.pattern().matcher(text).useTransparentBounds(true);
            for (String cue : form.cues()) {
                for (int at = text.indexOf(cue); at >= 0; at = text.indexOf(cue, at + 1)) {
                    if (matcher.region(at, text.length()).lookingAt()) {
                        secret.set(matcher.start(1), matcher.end(1));
                    }
                }
            }
        }
        return secret;
    }
}
