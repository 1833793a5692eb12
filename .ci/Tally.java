import static java.util.stream.Collectors.joining;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import javax.xml.parsers.DocumentBuilderFactory;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/**
 * Adds up JUnit XML reports. Fails on a failed test, on a skip that is not allowed, and when no test passed.
 *
 * <p>Usage: {@code java Tally.java ALLOWED_SKIPS REPORT...}
 */
final class Tally {
    private static final int CAUSE_LINES = 30;

    private final List<Allowance> allowedSkips;
    private int passed;
    private int failed;
    private int skipped;

    private Tally(List<String> allowedSkips) {
        this.allowedSkips = allowedSkips.stream()
                .map(String::strip)
                .filter(line -> !line.isEmpty() && !line.startsWith("#"))
                .map(Allowance::of)
                .toList();
    }

    public static void main(String[] args) throws Exception {
        Tally tally = new Tally(Files.readAllLines(Path.of(args[0])));
        var parser = DocumentBuilderFactory.newInstance().newDocumentBuilder();
        for (int i = 1; i < args.length; i++) {
            File report = new File(args[i]);
            NodeList tests = parser.parse(report).getElementsByTagName("testcase");
            for (int t = 0; t < tests.getLength(); t++) {
                tally.add(report.getParentFile().getName(), (Element) tests.item(t));
            }
        }
        System.out.println(tally.passed + " passed, " + tally.failed + " failed, " + tally.skipped + " skipped");
        System.exit(tally.failed == 0 && tally.passed > 0 ? 0 : 1);
    }

    private void add(String run, Element test) {
        String name = run + "/" + test.getAttribute("classname") + "#" + test.getAttribute("name");
        if (has(test, "failure") || has(test, "error")) {
            System.out.println("failed: " + name);
            System.out.print(cause(test).indent(4));
            failed++;
        } else if (!has(test, "skipped")) {
            passed++;
        } else if (allowedSkips.stream().anyMatch(allowance -> allowance.covers(name, reason(test)))) {
            skipped++;
        } else {
            System.out.println("skipped, but not in .ci/allowed-skips: " + name + ": " + reason(test));
            failed++;
        }
    }

    private static boolean has(Element test, String child) {
        return test.getElementsByTagName(child).getLength() > 0;
    }

    /** The message and the frames in cage's own code, since the end of a long log may be all that is kept. */
    private static String cause(Element test) {
        return test.getElementsByTagName(has(test, "failure") ? "failure" : "error")
                .item(0)
                .getTextContent()
                .lines()
                .filter(line -> !line.isBlank() && (!line.startsWith("\tat ") || line.contains("cage.")))
                .limit(CAUSE_LINES)
                .collect(joining("\n"));
    }

    private static String reason(Element test) {
        Element skip = (Element) test.getElementsByTagName("skipped").item(0);
        String text = skip.getAttribute("message") + "\n" + skip.getTextContent();
        return text.strip().lines().findFirst().orElse("no reason given").replaceFirst("^[\\w.]+Exception: ", "");
    }

    private static Pattern glob(String glob) {
        return Pattern.compile(
                Arrays.stream(glob.split("\\*", -1)).map(Pattern::quote).collect(joining(".*")));
    }

    /** A line of the allowed skips: {@code NAME} or {@code NAME: REASON}. */
    private record Allowance(Pattern names, Pattern reasons) {
        static Allowance of(String line) {
            String[] parts = line.split(": ", 2);
            return new Allowance(glob(parts[0]), glob(parts.length == 2 ? parts[1] : "*"));
        }

        boolean covers(String name, String reason) {
            return names.matcher(name).matches() && reasons.matcher(reason).matches();
        }
    }
}
