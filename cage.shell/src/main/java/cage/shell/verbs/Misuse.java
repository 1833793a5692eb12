package cage.shell.verbs;

import java.util.List;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Says what is wrong with a command line. */
final class Misuse {
    /** Two options that start alike for this long, dashes included, are taken for one another. */
    private static final int SHARED_START = 5;

    private Misuse() {}

    static String describe(ParameterException problem) {
        if (!(problem instanceof UnmatchedArgumentException unmatched)
                || unmatched.getUnmatched().isEmpty()) {
            return String.valueOf(problem.getMessage());
        }
        String word = unmatched.getUnmatched().get(0);
        if (!word.startsWith("-")) {
            return "unexpected argument \"" + word + "\"";
        }
        // What follows an equals sign may be a secret.
        String typed = word.split("=", 2)[0];
        List<String> similar = problem.getCommandLine().getCommandSpec().options().stream()
                .map(OptionSpec::longestName)
                .filter(known -> known.regionMatches(true, 0, typed, 0, SHARED_START))
                .toList();
        return "unknown option " + typed + (similar.isEmpty() ? "" : " (try " + String.join(" or ", similar) + ")");
    }
}
