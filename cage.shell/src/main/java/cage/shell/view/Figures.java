package cage.shell.view;

import cage.api.Units;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Figures rounded for a glance. JSON has the exact ones. */
public final class Figures {
    private static final String SIZE_UNITS = "BKMGTPE";

    private Figures() {}

    /** Returns a size such as {@code 900B}, {@code 1.5M} or {@code 240M}. */
    public static @Nullable String size(@Nullable Long bytes) {
        if (bytes == null) {
            return null;
        }
        double value = bytes;
        int unit = 0;
        for (; value >= 999.5; unit++) {
            value /= 1024;
        }
        return String.format(
                Locale.ROOT, unit > 0 && value < 9.95 ? "%.1f%c" : "%.0f%c", value, SIZE_UNITS.charAt(unit));
    }

    /** Returns the first twelve digits of a digest. */
    public static String digest(String digest) {
        String digits = digest.substring(digest.indexOf(':') + 1);
        return digits.substring(0, Math.min(12, digits.length()));
    }

    /** Returns a CPU time such as {@code 0.25s} or {@code 3m5s}. */
    static @Nullable String cpu(@Nullable Long millis) {
        if (millis == null) {
            return null;
        }
        return millis < 60_000 ? String.format(Locale.ROOT, "%.2fs", millis / 1000.0) : span(Duration.ofMillis(millis));
    }

    /** Returns the time since an ISO 8601 instant, such as {@code 42s} or {@code 2h5m}. */
    static @Nullable String age(@Nullable String since) {
        return since == null ? null : span(Duration.between(Instant.parse(since), Instant.now()));
    }

    /** Returns the same as {@code 42s ago}. */
    public static @Nullable String ago(@Nullable String since) {
        return since == null ? null : age(since) + " ago";
    }

    private static String span(Duration time) {
        ChronoUnit finest =
                time.toDays() > 0 ? ChronoUnit.HOURS : time.toHours() > 0 ? ChronoUnit.MINUTES : ChronoUnit.SECONDS;
        return Units.formatDuration(time.isNegative() ? Duration.ZERO : time.truncatedTo(finest));
    }
}
