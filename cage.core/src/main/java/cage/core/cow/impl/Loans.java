package cage.core.cow.impl;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import cage.api.SandboxException;
import cage.api.folders.UserFolders;
import cage.core.cow.store.impl.HostFolder;
import cage.core.cow.store.impl.Layer;
import cage.core.cow.store.impl.Stat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Makes read-only folders of the host writable for the time of an apply. A program can change such a folder of its own
 * by changing the permissions, and back.
 */
final class Loans {
    private final Journal journal;
    private final Steps steps;

    Loans(Journal journal, Steps steps) {
        this.journal = journal;
        this.steps = steps;
    }

    /** Checks that the caller can write to these folders of a layer's source, and sees to it where it owns them. */
    void open(Layer layer, Set<Path> folders, HostFolder host) throws IOException {
        Object device = Files.getAttribute(layer.source(), "unix:dev");
        Map<Path, Integer> modes = new TreeMap<>();
        for (Path folder : folders) {
            Path onHost = layer.source().resolve(folder);
            if (!Files.getAttribute(onHost, "unix:dev").equals(device)) {
                throw new SandboxException(onHost + " is on another file system than " + layer.source());
            }
            if (!Files.isWritable(onHost)) {
                Stat stat = Stat.of(onHost);
                if (stat.owner() != UserFolders.callerUid() || stat.allows(Stat.OWNER_ALL)) {
                    throw new SandboxException("this user cannot write to " + onHost);
                }
                note(layer, folder, stat.inode(), stat.permissions());
                modes.put(folder, stat.permissions() | Stat.OWNER_ALL);
            }
        }
        if (!modes.isEmpty()) {
            steps.next();
            journal.save();
        }
        for (Map.Entry<Path, Integer> mode : modes.entrySet()) {
            steps.next();
            host.chmod(mode.getKey(), mode.getValue());
        }
    }

    /** Notes that the owner of a folder is to end up with no more rights than these permissions give. */
    void note(Layer layer, Path folder, long inode, int permissions) {
        int bits = Stat.OWNER_ALL & ~permissions;
        if (bits != 0) {
            journal.loans().add(new Journal.Loan(layer, folder, inode, bits));
        }
    }

    /** Takes the rights back, deepest first, because that may shut the caller out. */
    void takeBack() throws IOException {
        List<Journal.Loan> loans = journal.loans();
        loans.sort(Comparator.comparing(Journal.Loan::path).reversed());
        for (Journal.Loan loan : loans) {
            Path onHost = loan.layer().source().resolve(loan.path());
            Stat stat = Files.isDirectory(onHost, NOFOLLOW_LINKS) ? Stat.of(onHost) : null;
            if (stat != null && stat.inode() == loan.inode() && (stat.mode() & loan.bits()) != 0) {
                steps.next();
                try (HostFolder host = new HostFolder(loan.layer().source())) {
                    host.chmod(loan.path(), stat.permissions() & ~loan.bits());
                }
            }
        }
    }

    /** Takes the rights back, and records that. */
    void end() throws IOException {
        if (!journal.loans().isEmpty()) {
            takeBack();
            journal.loans().clear();
            journal.save();
        }
    }
}
