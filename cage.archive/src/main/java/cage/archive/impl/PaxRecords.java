package cage.archive.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What PAX headers say of an entry, as far as a root needs it.
 *
 * <p>Names stay bytes. The standard wants UTF-8, but GNU tar and bsdtar both store a name that is not as it is.
 */
final class PaxRecords {
    private static final Pattern RECORD_START = Pattern.compile("([0-9]{1,9}) ([^=]+)=");
    private static final Pattern TIME = Pattern.compile("(-?[0-9]{1,16})(?:\\.([0-9]*))?");
    private static final Pattern NUMBER = Pattern.compile("0*[0-9]{1,19}");

    private @Nullable String path;
    private @Nullable String link;
    private @Nullable Long size;
    private @Nullable FileTime modified;
    private @Nullable String sparseName;
    private @Nullable Long sparseSize;
    private final SparseMap sparseMap = new SparseMap();
    private boolean mapLeadsData;

    /** Returns the records with which an entry starts, if these are the global ones. */
    PaxRecords inherit() {
        PaxRecords entry = new PaxRecords();
        entry.path = path;
        entry.link = link;
        entry.size = size;
        entry.modified = modified;
        return entry;
    }

    /** Takes in the data of one header: records of the form {@code LENGTH KEY=VALUE\n}. */
    void read(byte[] data) throws IOException {
        String text = new String(data, ISO_8859_1);
        Matcher start = RECORD_START.matcher(text);
        for (int at = 0; at < text.length() && text.charAt(at) != 0; ) {
            int end = start.region(at, text.length()).lookingAt() ? at + Integer.parseInt(start.group(1)) : 0;
            if (end <= at || end <= start.end() || end > text.length() || text.charAt(end - 1) != '\n') {
                throw new IOException("a PAX header is malformed");
            }
            set(start.group(2), text.substring(start.end(), end - 1));
            at = end;
        }
    }

    /** An empty value takes back what a global header said. */
    private void set(String key, String value) throws IOException {
        boolean unset = value.isEmpty();
        switch (key) {
            case "path" -> path = unset ? null : value;
            case "linkpath" -> link = unset ? null : value;
            case "size" -> size = unset ? null : number(value);
            case "mtime" -> modified = unset ? null : time(value);
            case "GNU.sparse.name" -> sparseName = unset ? null : value;
            case "GNU.sparse.size", "GNU.sparse.realsize" -> sparseSize = number(value);
            case "GNU.sparse.offset", "GNU.sparse.numbytes" -> sparseMap.add(number(value));
            case "GNU.sparse.map" -> addExtents(value);
            case "GNU.sparse.major" -> mapLeadsData = number(value) > 0;
            case "GNU.volume.filename" -> throw TarBlocks.laterVolume();
            default -> {}
        }
    }

    /** A sparse file's path is a decoy, for programs that know no sparse files. */
    Optional<String> name() {
        return Optional.ofNullable(sparseName != null ? sparseName : path);
    }

    Optional<String> link() {
        return Optional.ofNullable(link);
    }

    Optional<Long> size() {
        return Optional.ofNullable(size);
    }

    Optional<FileTime> modified() {
        return Optional.ofNullable(modified);
    }

    /** Returns the length of a sparse file, holes included, and nothing for any other. */
    Optional<Long> sparseSize() throws IOException {
        if (sparseSize == null && (mapLeadsData || sparseMap.extents() > 0)) {
            throw new IOException("a sparse file has no size");
        }
        return Optional.ofNullable(sparseSize);
    }

    /** Returns the map of the sparse formats 0.0 and 0.1. */
    SparseMap sparseMap() {
        return sparseMap;
    }

    /** Returns whether the map is at the start of the data instead, as in format 1.0. */
    boolean mapLeadsData() {
        return mapLeadsData;
    }

    private void addExtents(String list) throws IOException {
        for (int at = 0; at < list.length(); ) {
            int comma = list.indexOf(',', at);
            int end = comma < 0 ? list.length() : comma;
            sparseMap.add(number(list.substring(at, end)));
            at = end + 1;
        }
    }

    static long number(String text) throws IOException {
        if (!NUMBER.matcher(text).matches()) {
            throw new IOException(new RawName(text) + " is no size or offset");
        }
        return Long.parseLong(text);
    }

    private static FileTime time(String text) throws IOException {
        Matcher time = TIME.matcher(text);
        if (!time.matches()) {
            throw new IOException(new RawName(text) + " is no time");
        }
        // Java cannot give a file a fraction of a second before 1970.
        String fraction = time.group(2) == null || text.startsWith("-") ? "" : time.group(2);
        int nanos = Integer.parseInt((fraction + "0".repeat(9)).substring(0, 9));
        return FileTime.from(Instant.ofEpochSecond(Long.parseLong(time.group(1)), nanos));
    }
}
