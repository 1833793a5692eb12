package cage.bench.measure;

import cage.bench.support.Columns;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Prints the users' rows side by side and joins them in one file. Arguments: that file, the mode, each user's file. */
public final class Results {
    private record Document(Map<String, String> host, String mode, List<Row> rows) {}

    private Results() {}

    public static void main(String[] arguments) throws IOException {
        Gson gson = new GsonBuilder().setPrettyPrinting().serializeNulls().create();
        List<Row> rows = new ArrayList<>();
        for (String file : List.of(arguments).subList(2, arguments.length)) {
            rows.addAll(List.of(gson.fromJson(Files.readString(Path.of(file)), Row[].class)));
        }
        Map<String, String> host = host();
        Files.writeString(Path.of(arguments[0]), gson.toJson(new Document(host, arguments[1], rows)) + "\n");
        System.out.println(host + ", " + arguments[1] + " run\n");
        System.out.print(Columns.align(cells(rows)));
    }

    private static List<List<String>> cells(List<Row> rows) {
        List<String> header = new ArrayList<>(List.of("measure", "subject"));
        List<String> users = rows.stream().map(Row::user).distinct().toList();
        users.forEach(user -> header.addAll(List.of(user, "p99", "n", "ratio")));
        header.add("");
        List<List<String>> table = new ArrayList<>(List.of(header));
        Map<List<String>, List<Row>> lines = rows.stream()
                .collect(Collectors.groupingBy(
                        row -> List.of(row.measure(), row.subject()), LinkedHashMap::new, Collectors.toList()));
        lines.forEach((key, line) -> {
            List<String> cells = new ArrayList<>(key);
            StringJoiner note = new StringJoiner("  ")
                    .add(line.stream()
                            .map(Row::meaning)
                            .filter(Objects::nonNull)
                            .findFirst()
                            .orElse(""));
            for (String user : users) {
                Row row = line.stream()
                        .filter(own -> own.user().equals(user))
                        .findFirst()
                        .orElse(null);
                if (row == null) {
                    cells.addAll(List.of("-", "-", "-", "-"));
                    continue;
                }
                cells.add(number(row.median()) + " " + row.unit());
                cells.addAll(List.of(number(row.p99()), Integer.toString(row.samples()), number(row.ratio())));
                if (!row.counts().isEmpty()) {
                    note.add(row.counts().toString());
                }
            }
            cells.add(note.toString());
            table.add(cells);
        });
        return table;
    }

    private static String number(@Nullable Double value) {
        return value == null ? "-" : String.format(Locale.ROOT, value < 100 ? "%.2f" : "%.0f", value);
    }

    private static Map<String, String> host() throws IOException {
        Map<String, String> host = new LinkedHashMap<>();
        Matcher model = Pattern.compile("model name\\s*: (.*)").matcher(Files.readString(Path.of("/proc/cpuinfo")));
        host.put("processor", model.find() ? model.group(1) : System.getProperty("os.arch"));
        host.put("cores", Integer.toString(Runtime.getRuntime().availableProcessors()));
        host.put("linux", System.getProperty("os.version"));
        host.put("java", System.getProperty("java.version"));
        return host;
    }
}
