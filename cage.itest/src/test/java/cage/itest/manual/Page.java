package cage.itest.manual;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A Markdown page of the manual. */
record Page(Path file, String text) {
    static final Path PROJECT = Path.of("..").toAbsolutePath().normalize();

    private static final Pattern FENCED = Pattern.compile("(?ms)^ *(```+|~~~+)(\\w*)\\n(.*?)^ *\\1$");
    private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)]+)\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");

    /** A fenced block. */
    record Block(String page, String language, String text) {
        /** Returns the page and the first line. */
        String name() {
            return page + ": " + text.lines().findFirst().orElse("").strip();
        }
    }

    static Page read(Path file) throws IOException {
        return new Page(file, Files.readString(file));
    }

    static List<Page> all() throws IOException {
        List<Page> pages = new ArrayList<>();
        try (Stream<Path> top = Files.list(PROJECT);
                Stream<Path> docs = Files.list(PROJECT.resolve("docs"))) {
            for (Path file : Stream.concat(top, docs).sorted().toList()) {
                if (file.toString().endsWith(".md")) {
                    pages.add(read(file));
                }
            }
        }
        return pages;
    }

    List<Block> blocks() {
        return FENCED.matcher(text)
                .results()
                .map(block -> new Block(file.getFileName().toString(), block.group(2), block.group(3)))
                .toList();
    }

    /** Returns the text outside the blocks. */
    String prose() {
        return FENCED.matcher(text).replaceAll("");
    }

    List<String> relativeLinks() {
        return LINK.matcher(prose()).results().map(link -> link.group(1)).toList();
    }

    List<String> anchors() {
        return HEADING.matcher(prose())
                .results()
                .map(heading -> heading.group(1).toLowerCase(Locale.ROOT))
                .map(heading -> heading.replaceAll("[^\\w -]", "").replace(' ', '-'))
                .toList();
    }
}
