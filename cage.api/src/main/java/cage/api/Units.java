package cage.api;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Sizes and durations as people type them. */
public final class Units {
    private static final String NUMBER = "(\\d{1,30}(?:\\.\\d{1,30})?|\\.\\d{1,30})\\h*";
    private static final Pattern SIZE = Pattern.compile(NUMBER + "(?:([kmgt])(?:i?b?)|b|bytes?)?");
    private static final Pattern SPAN = Pattern.compile(NUMBER + "([a-z]+)\\h*");
    private static final Pattern EDGES = Pattern.compile("^[\\h\\v]+|[\\h\\v]+$");
    private static final String SIZE_UNITS = "kmgt";
    private static final List<TimeUnitName> TIME_UNITS = List.of(
            new TimeUnitName(TimeUnit.DAYS, "d", "day", "days"),
            new TimeUnitName(TimeUnit.HOURS, "h", "hr", "hrs", "hour", "hours"),
            new TimeUnitName(TimeUnit.MINUTES, "m", "min", "mins", "minute", "minutes"),
            new TimeUnitName(TimeUnit.SECONDS, "s", "sec", "secs", "second", "seconds"),
            new TimeUnitName(TimeUnit.MILLISECONDS, "ms", "msec", "millisecond", "milliseconds"),
            new TimeUnitName(TimeUnit.MICROSECONDS, "us"),
            new TimeUnitName(TimeUnit.NANOSECONDS, "ns"));

    private record TimeUnitName(long nanos, List<String> names) {
        TimeUnitName(TimeUnit unit, String... names) {
            this(unit.toNanos(1), List.of(names));
        }
    }

    private Units() {}

    /**
     * Reads a positive size such as {@code 512M}, {@code 512m}, {@code 512 MiB} or {@code 1.5G}. K, M, G and T are
     * powers of 1024, with or without {@code B} or {@code iB}, and a bare number is bytes.
     *
     * @throws IllegalArgumentException if it is unreadable, not positive or too large
     */
    public static long parseSize(String text) {
        Matcher size = SIZE.matcher(clean(text));
        if (!size.matches()) {
            throw refuse(text, "a size such as 512M or 1.5G");
        }
        BigDecimal number = new BigDecimal(size.group(1));
        String unit = size.group(2);
        if (unit == null && number.stripTrailingZeros().scale() > 0) {
            throw refuse(text, "a whole number of bytes, or a size such as 1.5G");
        }
        long factor = unit == null ? 1 : 1L << (10 * (SIZE_UNITS.indexOf(unit) + 1));
        return positive(text, number.multiply(BigDecimal.valueOf(factor)));
    }

    /**
     * Reads a positive duration such as {@code 90s}, {@code 2m}, {@code 1m30s}, {@code 1.5 h} or {@code 250ms}. A bare
     * number is refused, because it could mean seconds or milliseconds.
     *
     * @throws IllegalArgumentException if it is unreadable, not positive or longer than 292 years
     */
    public static Duration parseDuration(String text) {
        String clean = clean(text);
        Matcher span = SPAN.matcher(clean);
        BigDecimal nanos = BigDecimal.ZERO;
        int at = 0;
        do {
            if (!span.region(at, clean.length()).lookingAt()) {
                throw refuse(text, "a duration with a unit, such as 30s, 250ms or 1m30s");
            }
            String name = span.group(2);
            TimeUnitName unit = TIME_UNITS.stream()
                    .filter(candidate -> candidate.names().contains(name))
                    .findFirst()
                    .orElseThrow(() -> refuse(text, "a duration in ms, s, m, h or d"));
            nanos = nanos.add(new BigDecimal(span.group(1)).multiply(BigDecimal.valueOf(unit.nanos())));
            at = span.end();
        } while (at < clean.length());
        return Duration.ofNanos(positive(text, nanos));
    }

    /** Writes a size exactly, in the largest unit that divides it: {@code 512M}, {@code 1536K}, {@code 1000}. */
    public static String formatSize(long bytes) {
        int power = bytes == 0 ? 0 : Math.min(SIZE_UNITS.length(), Long.numberOfTrailingZeros(bytes) / 10);
        return power == 0 ? Long.toString(bytes) : (bytes >> (10 * power)) + "KMGT".substring(power - 1, power);
    }

    /** Writes a duration that is not negative exactly, up to 292 years: {@code 30s}, {@code 1m30s}, {@code 250ms}. */
    public static String formatDuration(Duration duration) {
        long rest = TimeUnit.NANOSECONDS.convert(duration);
        StringBuilder text = new StringBuilder();
        for (TimeUnitName unit : TIME_UNITS) {
            if (rest >= unit.nanos()) {
                text.append(rest / unit.nanos()).append(unit.names().get(0));
                rest %= unit.nanos();
            }
        }
        return text.isEmpty() ? "0s" : text.toString();
    }

    private static String clean(String text) {
        String clean = EDGES.matcher(text).replaceAll("").toLowerCase(Locale.ROOT);
        if (clean.startsWith("-") || clean.equals("0")) {
            throw refuse(text, "a positive value");
        }
        return clean;
    }

    private static long positive(String text, BigDecimal value) {
        if (value.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
            throw refuse(text, "a smaller value");
        }
        if (value.longValue() <= 0) {
            throw refuse(text, "a positive value");
        }
        return value.longValue();
    }

    private static IllegalArgumentException refuse(String text, String expected) {
        return new IllegalArgumentException("expected " + expected + ", not " + Text.quoted(text));
    }
}
