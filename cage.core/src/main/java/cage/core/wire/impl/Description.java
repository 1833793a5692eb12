package cage.core.wire.impl;

import cage.core.spi.FrameWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What the launching JVM says of a sandbox. The init keeps it unread and repeats it to whoever asks, perhaps to a later
 * version of cage, so fields are only ever added at the end.
 *
 * @param bundle empty outside OSGi
 * @param protections those that do not depend on what the kernel offers
 */
public record Description(
        String backend,
        long callerPid,
        String bundle,
        List<String> command,
        Map<String, List<String>> policy,
        boolean policyIsWhole,
        List<String> protections,
        boolean wantsIdMapping,
        Reach reach) {
    /**
     * What a ceiling needs to know beside the policy, to judge a sandbox that runs.
     *
     * @param kept those under {@code keep-env} that came from the caller's environment
     * @param direct whether its host paths had no link when it started
     */
    public record Reach(List<String> kept, boolean direct) {}

    private static final int COMMAND_CHARS = 8_000;
    private static final int POLICY_CHARS = 12_000;
    private static final int CHARS_PER_FIELD = 2;

    /** The API bounds them, at 27 KB, so they are never cut and take none of the policy's room. */
    private static final String LABELS = "label";

    /** Reads one. */
    public static Description read(Fields fields) {
        String backend = fields.takeText();
        long callerPid = fields.takeLong();
        String bundle = fields.takeText();
        List<String> command = fields.takeTexts();
        Map<String, List<String>> policy = new LinkedHashMap<>();
        for (int left = fields.takeCount(); left > 0; left--) {
            policy.put(fields.takeText(), fields.takeTexts());
        }
        return new Description(
                backend,
                callerPid,
                bundle,
                command,
                Collections.unmodifiableMap(policy),
                fields.takeBoolean(),
                fields.takeTexts(),
                fields.takeBoolean(),
                fields.hasMore()
                        ? new Reach(fields.takeTexts(), fields.takeBoolean())
                        : new Reach(policy.getOrDefault("keep-env", List.of()), false));
    }

    /** Writes it, cut so that the reply fits in a socket's buffer. A list that was cut ends in "...". */
    public byte[] toBytes() {
        FrameWriter out = new FrameWriter().putText(backend).putLong(callerPid).putText(bundle);
        out.putTexts(cut(command, COMMAND_CHARS)).putInt(policy.size());
        int left = POLICY_CHARS;
        boolean whole = policyIsWhole;
        for (Map.Entry<String, List<String>> option : policy.entrySet()) {
            if (option.getKey().equals(LABELS)) {
                out.putText(LABELS).putTexts(option.getValue());
                continue;
            }
            int before = out.size();
            List<String> kept = cut(option.getValue(), Math.max(left, 100));
            whole &= kept.equals(option.getValue());
            out.putText(option.getKey()).putTexts(kept);
            left -= out.size() - before;
        }
        List<String> variables = cut(reach.kept(), POLICY_CHARS); // then the policy, which has them too, is cut as well
        return out.putInt(whole ? 1 : 0)
                .putTexts(protections)
                .putInt(wantsIdMapping ? 1 : 0)
                .putTexts(variables)
                .putInt(reach.direct() ? 1 : 0)
                .toBytes();
    }

    private static List<String> cut(List<String> texts, int chars) {
        List<String> kept = new ArrayList<>();
        int left = chars;
        for (String text : texts) {
            if (text.length() > left) {
                kept.add(text.substring(0, Math.max(left, 0)) + "...");
                break;
            }
            kept.add(text);
            left -= text.length() + CHARS_PER_FIELD;
        }
        return kept;
    }
}
