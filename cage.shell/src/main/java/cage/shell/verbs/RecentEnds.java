package cage.shell.verbs;

import cage.api.NoSuchSandboxException;
import cage.api.SandboxDirectory;
import cage.api.SandboxException;
import cage.api.SandboxInfo;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The sandboxes that ended recently, beside the live ones. */
final class RecentEnds {
    private RecentEnds() {}

    /** Returns the live sandboxes and then the ended ones. One that ends meanwhile is listed once. */
    static List<SandboxInfo> afterTheLive(SandboxDirectory directory) throws SandboxException {
        List<SandboxInfo> live = directory.list();
        List<SandboxInfo> ended = directory.ended();
        return Stream.concat(
                        live.stream().filter(sandbox -> ended.stream().noneMatch(end -> isEndOf(end, sandbox))),
                        ended.stream())
                .toList();
    }

    /** Returns the sandbox that holds a name, or else the last one on record that did. */
    static Optional<SandboxInfo> liveOrLast(SandboxDirectory directory, String name) throws SandboxException {
        try {
            return Optional.of(directory.inspect(name));
        } catch (NoSuchSandboxException e) {
            return last(directory, name);
        }
    }

    static Optional<SandboxInfo> last(SandboxDirectory directory, String name) throws SandboxException {
        return directory.ended().stream().filter(end -> end.name().equals(name)).findFirst();
    }

    /** An earlier holder of the name ended before the live one started. */
    private static boolean isEndOf(SandboxInfo end, SandboxInfo live) {
        return end.name().equals(live.name())
                && live.started()
                        .flatMap(start -> end.ended().map(start::isBefore))
                        .orElse(false);
    }
}
