package cage.core.cow.history.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import cage.api.OutputFiles;
import cage.api.SandboxException;
import cage.core.cow.store.impl.Disk;
import cage.core.cow.store.impl.Failures;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.LayerFolder;
import cage.core.cow.store.impl.LayerHome;
import cage.core.cow.store.impl.Slice;
import cage.core.cow.store.impl.SparseCopy;
import cage.core.cow.store.impl.Stat;
import cage.core.cow.store.impl.StoredLines;
import cage.core.cow.store.impl.StoredPaths;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The states that a workspace has had. Each is a <em>page</em>: a numbered folder that is built aside, synced and renamed
 * into place, and never changes. This object remembers the pages that it has read.
 *
 * <p>A page's file {@code list} starts with {@code checkpoint LABEL} or {@code rollback PAGE}. Then come the paths that
 * differ from the page before: {@code KEY -} or {@code KEY TYPE MODE SIZE MODIFIED PAGE,OFFSET|- INODE,CHANGED|-}. Its
 * file {@code content} has the bytes of the files that are new, and each new link is a link {@code link-OFFSET}.
 */
public final class CheckpointLog {
    private static final String LIST = "list";
    private static final String CONTENT = "content";
    private static final String ASIDE = "checkpoint.new";
    private static final String NONE = "-";

    /**
     * One page.
     *
     * @param label null for a rollback
     * @param parent the page whose state it went on from
     */
    private record Page(
            @Nullable String label, int parent, Map<Path, Optional<Node>> difference, Stat list, long contentSize) {}

    private final Path folder;
    private final List<Page> pages = new ArrayList<>();
    private final Map<Path, Node> last = new HashMap<>();

    /** Creates that of the workspace in a folder. It reads nothing yet. */
    public CheckpointLog(Path workspace) {
        folder = workspace.resolve(LayerFolder.CHECKPOINTS);
    }

    /** Whether the pages that were read are still there. If not, they are forgotten. */
    boolean isIntact() throws IOException {
        if (pages.isEmpty()
                || pages.get(size() - 1).list().equals(Stat.find(page(size()).resolve(LIST)))) {
            return true;
        }
        pages.clear();
        last.clear();
        return false;
    }

    /** Reads the pages that have been added. */
    void refresh() throws IOException {
        while (Files.exists(page(size() + 1))) {
            Page page = read(size() + 1);
            pages.add(page);
            fold(page, last);
        }
    }

    int size() {
        return pages.size();
    }

    /** Returns the state of the last page. */
    Map<Path, Node> last() {
        return Collections.unmodifiableMap(last);
    }

    /** Refuses a state whose content is not all there. */
    Map<Path, Node> stateAt(int number) throws SandboxException {
        Map<Path, Node> state = new HashMap<>();
        pages.subList(0, number).forEach(page -> fold(page, state));
        for (Node node : state.values()) {
            Node.Content at = node.type() == Node.Type.FILE ? node.content() : null;
            if (at != null
                    && at.offset() + node.size() > pages.get(at.page() - 1).contentSize()) {
                throw Failures.damaged(
                        page(at.page()).resolve(CONTENT), new IllegalArgumentException("it is cut short"));
            }
        }
        return state;
    }

    /** Returns the number of each label's newest page, oldest first. */
    Map<String, Integer> labels() {
        Map<String, Integer> labels = new LinkedHashMap<>();
        for (int i = 0; i < size(); i++) {
            String label = pages.get(i).label();
            if (label != null) {
                labels.remove(label);
                labels.put(label, i + 1);
            }
        }
        return labels;
    }

    String labelOf(int number) {
        return String.valueOf(pages.get(number - 1).label());
    }

    /** Whether the present went on from a checkpoint with this label, and no rollback has gone back past it. */
    boolean leadsFrom(String label) {
        for (int at = size(); at > 0; at = pages.get(at - 1).parent()) {
            if (label.equals(pages.get(at - 1).label())) {
                return true;
            }
        }
        return false;
    }

    InputStream open(Node file) throws IOException {
        Node.Content content = Objects.requireNonNull(file.content());
        return Slice.of(FileChannel.open(page(content.page()).resolve(CONTENT)), content.offset(), file.size());
    }

    Path targetOf(Node link) throws IOException {
        Node.Content content = Objects.requireNonNull(link.content());
        return Files.readSymbolicLink(page(content.page()).resolve("link-" + content.offset()));
    }

    /** Returns the bytes that the pages take. */
    long bytes() {
        return pages.stream()
                .mapToLong(page -> page.list().size() + page.contentSize())
                .sum();
    }

    /** Drops every page, in one step. */
    void clear() throws IOException {
        OutputFiles.delete(aside());
        if (Files.exists(folder)) {
            Files.move(folder, aside(), ATOMIC_MOVE);
            Disk.force(HostFolder.parentOf(folder));
            OutputFiles.delete(aside());
        }
        pages.clear();
        last.clear();
    }

    /** The next page, until it is added. Closing it before that leaves nothing. */
    final class Draft implements Closeable {
        private final int number = size() + 1;
        private final SparseCopy copy = new SparseCopy();
        private final FileChannel content;
        private long links;

        Draft() throws IOException {
            OutputFiles.delete(aside());
            Files.createDirectory(aside(), LayerHome.PRIVATE);
            content = FileChannel.open(aside().resolve(CONTENT), CREATE_NEW, WRITE);
        }

        Node addFile(Node file, InputStream bytes) throws IOException {
            long offset = content.size();
            long length = copy.append(bytes, content);
            if (length == 0) {
                content.write(ByteBuffer.allocate(1), offset); // The next file must not pass for a hard link to it.
            }
            return file.stored(new Node.Content(number, offset), length);
        }

        Node addLink(Node link, Path target) throws IOException {
            Files.createSymbolicLink(aside().resolve("link-" + links), target);
            return link.stored(new Node.Content(number, links++), link.size());
        }

        void addCheckpoint(String label, Map<Path, Node> state) throws IOException {
            add("checkpoint " + URLEncoder.encode(label, UTF_8), state);
        }

        void addRollback(int page, Map<Path, Node> state) throws IOException {
            add("rollback " + page, state);
        }

        @Override
        public void close() throws IOException {
            content.close();
            OutputFiles.delete(aside());
        }

        private void add(String heading, Map<Path, Node> state) throws IOException {
            content.force(true);
            StoredLines.write(aside().resolve(LIST), out -> {
                out.write(heading + "\n");
                for (Path key : last.keySet()) {
                    if (!state.containsKey(key)) {
                        out.write(StoredPaths.write(key) + " " + NONE + "\n");
                    }
                }
                for (Map.Entry<Path, Node> entry : state.entrySet()) {
                    if (!entry.getValue().equals(last.get(entry.getKey()))) {
                        out.write(StoredPaths.write(entry.getKey()) + " " + write(entry.getValue()) + "\n");
                    }
                }
            });
            if (!Files.exists(folder)) {
                Files.createDirectory(folder, LayerHome.PRIVATE);
                Disk.force(HostFolder.parentOf(folder));
            }
            Files.move(aside(), page(number), ATOMIC_MOVE);
            Disk.force(folder);
        }
    }

    private Path page(int number) {
        return folder.resolve(Integer.toString(number));
    }

    private Path aside() {
        return folder.resolveSibling(ASIDE);
    }

    private static void fold(Page page, Map<Path, Node> state) {
        page.difference().forEach((key, node) -> state.compute(key, (same, old) -> node.orElse(null)));
    }

    private Page read(int number) throws IOException {
        Path list = page(number).resolve(LIST);
        Stat stat = Stat.of(list);
        long contentSize = Files.size(page(number).resolve(CONTENT));
        List<Page> read = new ArrayList<>();
        StoredLines.read(list, words -> {
            if (read.isEmpty()) {
                boolean labelled = words[0].equals("checkpoint");
                int parent = labelled ? number - 1 : Objects.checkIndex(Integer.parseInt(words[1]), number);
                String label = labelled ? URLDecoder.decode(words[1], UTF_8) : null;
                read.add(new Page(label, parent, new HashMap<>(), stat, contentSize));
            } else {
                Optional<Node> node = words[1].equals(NONE) ? Optional.empty() : Optional.of(parse(words));
                read.get(0).difference().put(StoredPaths.relative(words[0]), node);
            }
        });
        return read.stream()
                .findFirst()
                .orElseThrow(() -> Failures.damaged(list, new IllegalArgumentException("it has no heading")));
    }

    private static String write(Node node) {
        Node.Content content = node.content();
        Node.Stamp stamp = node.stamp();
        return String.join(
                " ",
                node.type().name().toLowerCase(Locale.ROOT),
                Integer.toOctalString(node.mode()),
                Long.toString(node.size()),
                node.modified().toString(),
                content == null ? NONE : content.page() + "," + content.offset(),
                stamp == null ? NONE : stamp.inode() + "," + stamp.changed());
    }

    private static Node parse(String[] words) {
        String[] content = words[5].split(",", -1);
        String[] stamp = words[6].split(",", -1);
        return new Node(
                Node.Type.valueOf(words[1].toUpperCase(Locale.ROOT)),
                Integer.parseInt(words[2], 8),
                Long.parseLong(words[3]),
                Instant.parse(words[4]),
                words[5].equals(NONE)
                        ? null
                        : new Node.Content(Integer.parseInt(content[0]), Long.parseLong(content[1])),
                words[6].equals(NONE) ? null : new Node.Stamp(Long.parseLong(stamp[0]), Instant.parse(stamp[1])));
    }
}
