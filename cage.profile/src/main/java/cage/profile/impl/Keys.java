package cage.profile.impl;

import cage.api.Ceiling;
import cage.api.PolicyOption;
import cage.api.Text;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** The keys of one kind of file, and what is said of a word that is none of them. */
record Keys(List<String> names) {
    static final Keys OF_PROFILE =
            new Keys(PolicyOption.all().stream().map(PolicyOption::name).toList());
    static final Keys OF_CEILING = new Keys(Ceiling.keys());

    private static final int SHOWN_CHARS = 64;

    /** A fraction or a date is refused, because its spelling is lost: 1.10 would become 1.1. */
    static String text(String what, Object value) {
        if (value instanceof String || value instanceof Boolean || value instanceof Long || value instanceof Integer) {
            return value.toString();
        }
        throw new IllegalArgumentException(what + " takes text in quotes, a whole number, true or false");
    }

    IllegalArgumentException unknown(String key) {
        String shown = shortened(key);
        String typed = shown.toLowerCase(Locale.ROOT);
        Comparator<String> nearness = Comparator.<String>comparingInt(known -> kinship(typed, known))
                .thenComparingInt(known -> distance(typed, known));
        return new IllegalArgumentException("unknown key \"" + Text.printable(shown) + "\"; the nearest known key is \""
                + Collections.min(names, nearness) + "\"");
    }

    /** Returns whether a word is a key, or one with a slip of the hand. */
    boolean resemble(String word) {
        return word.length() <= SHOWN_CHARS && names.stream().anyMatch(known -> isSlip(word, known));
    }

    /** A slip of the hand comes first, then a key that is part of the other, as with mem or max-memory. */
    private static int kinship(String typed, String known) {
        if (isSlip(typed, known)) {
            return 0;
        }
        boolean overlaps = typed.contains(known) || known.contains(typed);
        return overlaps && Math.min(typed.length(), known.length()) > 2 ? 1 : 2;
    }

    private static boolean isSlip(String typed, String known) {
        return distance(typed, known) <= typed.length() / 4;
    }

    /** The number of characters to insert, remove or replace to turn one text into the other. */
    private static int distance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < to.length(); j++) {
                int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replaced, Math.min(row[j], row[j + 1]) + 1);
            }
        }
        return row[to.length()];
    }

    static String shortened(String name) {
        return name.length() > SHOWN_CHARS ? name.substring(0, SHOWN_CHARS) + "..." : name;
    }
}
