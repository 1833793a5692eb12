package cage.archive.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Follows symbolic links as a process would whose root this is. The kernel is never given a path with a link before its
 * last step, so no link leads out.
 */
final class Ways {
    /**
     * Where a way ends.
     *
     * @param reached the last real folder on it
     * @param rest the steps after that, of which the first is missing or no folder
     * @param links those that were followed
     */
    record End(Path reached, List<Path> rest, List<Path> links) {
        Path path() {
            Path path = reached;
            for (Path step : rest) {
                path = path.resolve(step);
            }
            return path;
        }
    }

    /** A way leads nowhere inside the root. */
    private static final class Astray extends IOException {
        private static final long serialVersionUID = 1L;

        Astray(String message) {
            super(message);
        }
    }

    /** As many as Linux follows. */
    private static final int MAX_LINKS = 40;

    /** Links can make a short name cost thousands of steps. Real images take one or two for each way. */
    private static final int STEPS_PER_WAY = 32;

    private static final int SPARE_STEPS = 200_000;

    private final Path root;
    private long stepsLeft = SPARE_STEPS;

    Ways(Path root) {
        this.root = root;
    }

    /** Returns where a link of the tree leads, if it is to something inside that is no folder. */
    Optional<Path> fileBehind(Path link) throws IOException {
        Path folder = RootTree.parentOf(link);
        RawName name = RawName.of(root.relativize(link));
        try {
            End end = follow(name, name.steps(), folder::startsWith);
            return end.rest().size() == 1 ? Optional.of(end.path()) : Optional.empty();
        } catch (Astray e) {
            return Optional.empty();
        }
    }

    /**
     * Follows a way from the root.
     *
     * @param name the entry that needs it, for messages
     * @param isKnownFolder saves asking the disk
     */
    End follow(RawName name, List<String> way, Predicate<Path> isKnownFolder) throws IOException {
        stepsLeft += STEPS_PER_WAY;
        Deque<String> ahead = new ArrayDeque<>();
        Deque<Path> rest = new ArrayDeque<>();
        Deque<Path> links = new ArrayDeque<>();
        Path reached = root;
        prepend(way, ahead);
        for (String step = ahead.poll(); step != null; step = ahead.poll()) {
            if (step.equals("..")) {
                if (rest.pollLast() == null) {
                    if (reached.equals(root)) {
                        throw new Astray(name + " lies beneath a link that leads out of the root");
                    }
                    reached = RootTree.parentOf(reached);
                }
                continue;
            }
            Path next = reached.resolve(RawName.toPath(step));
            if (rest.isEmpty() && isKnownFolder.test(next)) {
                reached = next;
                continue;
            }
            spend(1);
            BasicFileAttributes status = rest.isEmpty() ? statusOf(next).orElse(null) : null;
            if (status != null && status.isDirectory()) {
                reached = next;
            } else if (status != null && status.isSymbolicLink()) {
                links.add(next);
                if (links.size() > MAX_LINKS) {
                    throw new Astray(name + " lies beneath a loop of links, or more than " + MAX_LINKS + " in a row");
                }
                Path target = Files.readSymbolicLink(next);
                reached = target.isAbsolute() ? root : reached;
                List<String> steps = List.of(RawName.of(target).bytes().split("/", -1));
                spend(steps.size());
                prepend(steps, ahead);
            } else {
                rest.add(RawName.toPath(step));
            }
        }
        return new End(reached, List.copyOf(rest), List.copyOf(links));
    }

    private void spend(int steps) throws IOException {
        stepsLeft -= steps;
        if (stepsLeft < 0) {
            throw new IOException("its names take more than " + STEPS_PER_WAY + " steps each through links and folders,"
                    + " which no real image needs");
        }
    }

    private static void prepend(List<String> way, Deque<String> ahead) {
        for (int i = way.size() - 1; i >= 0; i--) {
            if (!way.get(i).isEmpty() && !way.get(i).equals(".")) {
                ahead.push(way.get(i));
            }
        }
    }

    private static Optional<BasicFileAttributes> statusOf(Path path) throws IOException {
        try {
            return Optional.of(Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }
}
