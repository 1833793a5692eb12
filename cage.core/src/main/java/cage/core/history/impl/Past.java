package cage.core.history.impl;

import cage.api.NoSuchSandboxException;
import cage.api.Outcome;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import cage.core.names.impl.Lookup;
import cage.core.spi.Threads;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The sandboxes that have ended: what the records say, together with what this JVM remembers. */
public final class Past {
    /**
     * One sandbox, from one source.
     *
     * @param time by which it is sorted
     * @param pending whether it still runs, or its outcome can still change
     */
    private record Mention(Life life, Instant time, boolean superseded, boolean pending) {}

    private static final Logger LOG = LoggerFactory.getLogger(Past.class);
    private static final Duration TIME_TO_HEAR = Duration.ofSeconds(2);

    private final Lookup lookup;
    private final Records records;
    private final String boot = Records.boot();

    /** Creates one for this user. */
    public Past(Lookup lookup) throws IOException {
        this(lookup, Records.open());
    }

    Past(Lookup lookup, Records records) {
        this.lookup = lookup;
        this.records = records;
    }

    /** Returns them, the latest first. */
    public List<SandboxInfo> list() throws IOException {
        List<Mention> mentions = remembered();
        mentions.removeIf(mention -> mention.life().outcome().isEmpty());
        mentions.addAll(read(records.all()));
        // Of two that tell of one sandbox, this JVM knows more than a file, and a file with an end more than one
        // without.
        mentions.sort(Comparator.comparing(mention -> mention.life().ended().isEmpty()));
        Set<List<?>> seen = new HashSet<>();
        return mentions.stream()
                .filter(mention ->
                        seen.add(List.of(mention.life().name(), mention.life().started())))
                .filter(mention ->
                        !mention.pending() || mention.life().outcome().isPresent())
                .sorted(Comparator.comparing(Mention::time).reversed())
                .map(mention -> mention.life().toValue())
                .toList();
    }

    /**
     * Prepares for a kill by name. Returns what to run once the name is free, after which the history has that end with
     * its time.
     */
    public Runnable beforeKill(String name) {
        var own = Trace.endOf(name);
        Instant before = Instant.now();
        return () -> {
            own.ifPresent(end -> Threads.await(end, TIME_TO_HEAR));
            witnessKill(name, before);
        };
    }

    /**
     * Gives the present time to the record of a supervisor that has just been killed.
     *
     * @param before a time at which it was running
     * @return the outcome in the record, if it has one
     */
    Optional<Outcome> witnessKill(String name, Instant before) {
        try {
            RecordFile file = records.latest(name).orElse(null);
            RecordFile.Content content = file == null ? null : file.read().orElse(null);
            if (file == null
                    || content == null
                    || content.locked()
                    || !content.account().whole()) {
                return Optional.empty();
            }
            Life life = content.account().life();
            if (life.started().isAfter(before) || !life.boot().equals(boot)) {
                return Optional.empty();
            }
            if (life.outcome().isEmpty()) {
                life = life.killedNow();
                file.complete(life);
            }
            return life.outcome();
        } catch (IOException e) {
            LOG.debug("Cannot note when {} was killed", name, e);
            return Optional.empty();
        }
    }

    /** Returns how the last sandbox with a name ended, or empty if that is not settled yet. */
    Optional<Outcome> outcomeOf(String name) throws IOException {
        List<Mention> mentions = remembered();
        mentions.removeIf(mention -> !mention.life().name().equals(name));
        mentions.addAll(read(records.of(name)));
        Life last = mentions.stream()
                .map(Mention::life)
                .max(Comparator.comparing(Life::started))
                .orElseThrow(() -> new NoSuchSandboxException(
                        name, "no sandbox is named " + name + ", and the history has none that was"));
        mentions.removeIf(mention -> !mention.life().isSameSandbox(last));
        if (mentions.stream().anyMatch(Mention::pending)) {
            return Optional.empty();
        }
        if (mentions.stream().anyMatch(Mention::superseded)) {
            throw new NoSuchSandboxException(
                    name,
                    "no sandbox is named " + name + ", and the last that was left no record: it did not start, or ended"
                            + " while its caller was attached");
        }
        return Optional.of(mentions.stream()
                .flatMap(mention -> mention.life().outcome().stream())
                .findFirst()
                .orElseThrow(() -> unknown(mentions.get(mentions.size() - 1).life())));
    }

    private SandboxException unknown(Life life) {
        boolean rebooted = !life.boot().isEmpty() && !life.boot().equals(boot);
        return new SandboxException("the sandbox " + life.name() + " has ended, but its outcome is unknown: "
                + (rebooted
                        ? "the machine went down while it ran"
                        : "its record is incomplete, or could not be written"));
    }

    private static List<Mention> remembered() {
        List<Mention> mentions = new ArrayList<>();
        for (Life life : Trace.past()) {
            mentions.add(new Mention(life, life.ended().orElse(life.started()), false, false));
        }
        return mentions;
    }

    private List<Mention> read(List<RecordFile> files) throws IOException {
        List<Mention> mentions = new ArrayList<>();
        for (RecordFile file : files) {
            try {
                RecordFile.Content content = file.read().orElse(null);
                if (content != null) {
                    mentions.add(judge(file, content));
                }
            } catch (FileNotFoundException e) {
                LOG.trace("The record {} has just been renamed or removed", file.path(), e);
            }
        }
        return mentions;
    }

    private Mention judge(RecordFile file, RecordFile.Content content) throws IOException {
        Life life = content.account().life();
        boolean pending = content.locked();
        if (!pending
                && life.outcome().isEmpty()
                && !boot.isEmpty()
                && life.boot().equals(boot)) {
            // An init that was stopped when its caller let go has not taken the record over.
            pending = !file.superseded() && lookup.isHeld(life.name());
            life = pending || !content.account().whole() ? life : life.killedUnseen(file.touched());
        }
        return new Mention(life, life.ended().orElse(file.touched()), file.superseded(), pending);
    }
}
