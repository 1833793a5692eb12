package cage.core.system.impl;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.regex.Pattern;

/** PHP cannot load its extensions without its settings, where sites also keep connection strings and licence keys. */
final class PhpSettings {
    private static final Pattern FILE = Pattern.compile("(?s)etc/php.*\\.ini");

    /** A section, a switch or a size, or a setting that says what is loaded, what is forbidden or how text looks. */
    private static final Pattern KEPT = Pattern.compile("""
            (?ix) \\s* ( \\[[^\\]]*\\]
            | [\\w.]+ \\s*=\\s* "?(-?\\d{1,9}[kmg]?|on|off|true|false|yes|no|none)?"? \\s*
            | ( (zend_)?extension(_dir)? | disable_\\w+ | open_basedir | include_path | error_reporting | \\w+_order
              | default_\\w+ | date\\.timezone | opcache\\.jit | \\w+\\.trans_sid_tags | session\\.(name|serialize_handler|cache_limiter)
              ) \\s*= [^;]* ) \\s*""");

    private PhpSettings() {}

    /** Returns a file of PHP's settings with only the lines that are known to hold no secret, and any other as it is. */
    static byte[] reduce(Path path, byte[] content) {
        if (!FILE.matcher(path.toString()).matches()) {
            return content;
        }
        StringBuilder kept = new StringBuilder();
        for (String line : new String(content, StandardCharsets.ISO_8859_1).split("[\r\n]", 0)) {
            int comment = line.indexOf(';');
            String setting = comment < 0 ? line : line.substring(0, comment);
            if (KEPT.matcher(setting).matches()
                    && setting.chars().filter(c -> c == '"').count() % 2 == 0) {
                kept.append(setting).append('\n');
            }
        }
        return kept.toString().getBytes(StandardCharsets.ISO_8859_1);
    }
}
