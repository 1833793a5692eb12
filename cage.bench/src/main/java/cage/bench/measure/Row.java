package cage.bench.measure;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One line of the table and one object of the JSON.
 *
 * @param ratio of the medians; null for a peer, and where there is none
 * @param meaning how to read the ratio, such as "as fast as bubblewrap"
 */
record Row(
        String user,
        String measure,
        String subject,
        String unit,
        int samples,
        double median,
        @Nullable Double p99,
        @Nullable Double ratio,
        @Nullable String meaning,
        Map<String, Long> counts) {}
