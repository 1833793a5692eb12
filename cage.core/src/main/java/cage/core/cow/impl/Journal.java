package cage.core.cow.impl;

import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.LayerFolder;
import cage.core.cow.store.impl.StoredLines;
import cage.core.cow.store.impl.StoredPaths;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/**
 * How far the edits have got. It is saved a few times in an apply, not at every step: which of the edits in flight
 * have happened shows on the disk, since a rename takes its file out of the {@link Staging}.
 *
 * <p>The file has a line {@code STATE NUMBER} for each edit that is not simply waiting, and a line
 * {@code loan LAYER PATH INODE BITS} for each {@link Loan}.
 */
final class Journal {
    private static final String FILE = "journal";

    /** Rights that the owner of a host's folder has only for the time of an apply. */
    record Loan(Layer layer, Path path, long inode, int bits) {}

    private final LayerFolder folder;

    /** Applied or discarded. */
    private final BitSet done = new BitSet();

    /** Staged, and free to happen at any moment. */
    private final BitSet inFlight = new BitSet();

    /** The host's file or folder has made room for one of the other type, which is not there yet. */
    private final BitSet cleared = new BitSet();

    private final List<Loan> loans = new ArrayList<>();

    Journal(LayerFolder folder) {
        this.folder = folder;
    }

    /** Reads the file, if there is one. */
    void load(List<Layer> layers) throws IOException {
        if (!isStored()) {
            return;
        }
        StoredLines.read(folder.path().resolve(FILE), words -> {
            int number = Integer.parseInt(words[1]);
            switch (words[0]) {
                case "done" -> done.set(number);
                case "in-flight" -> inFlight.set(number);
                case "cleared" -> cleared.set(number);
                case "loan" ->
                    loans.add(new Loan(
                            layers.get(number),
                            StoredPaths.relative(words[2]),
                            Long.parseLong(words[3]),
                            Integer.parseInt(words[4], 8)));
                default -> throw new IllegalArgumentException("unknown state " + words[0]);
            }
        });
    }

    boolean isStored() {
        return Files.exists(folder.path().resolve(FILE));
    }

    static void delete(Path folder) throws IOException {
        Files.deleteIfExists(folder.resolve(FILE));
    }

    void save() throws IOException {
        StoredLines.write(folder.path().resolve(FILE), out -> {
            write(out, "done", done);
            write(out, "in-flight", inFlight);
            write(out, "cleared", cleared);
            for (Loan loan : loans) {
                out.write("loan " + loan.layer().number() + " " + StoredPaths.write(loan.path()) + " " + loan.inode()
                        + " " + Integer.toOctalString(loan.bits()) + "\n");
            }
        });
    }

    boolean isDone(Edit edit) {
        return done.get(edit.number());
    }

    boolean hasAnyDone() {
        return !done.isEmpty();
    }

    void markDone(Edit edit) {
        done.set(edit.number());
    }

    boolean isInFlight(Edit edit) {
        return inFlight.get(edit.number());
    }

    void markInFlight(Edit edit) {
        inFlight.set(edit.number());
    }

    /** Saves the journal with nothing in flight. If that fails the edits stay so, and their staging must stay too. */
    void land() throws IOException {
        BitSet flying = (BitSet) inFlight.clone();
        inFlight.clear();
        try {
            save();
        } catch (IOException e) {
            inFlight.or(flying);
            throw e;
        }
    }

    boolean hasAnyInFlight() {
        return !inFlight.isEmpty();
    }

    boolean isCleared(Edit edit) {
        return cleared.get(edit.number());
    }

    void markCleared(Edit edit) {
        cleared.set(edit.number());
    }

    /** The list itself. */
    List<Loan> loans() {
        return loans;
    }

    private static void write(Writer out, String state, BitSet numbers) throws IOException {
        for (int number = numbers.nextSetBit(0); number >= 0; number = numbers.nextSetBit(number + 1)) {
            out.write(state + " " + number + "\n");
        }
    }
}
