package cage.core.plan.impl;

import cage.api.Command;
import cage.api.SandboxException;
import cage.api.Text;
import java.util.ArrayList;
import java.util.List;

/** Puts a command's words together as {@code docker run} does. */
final class Entrypoints {
    private Entrypoints() {}

    /**
     * Returns a command that names its program.
     *
     * @param byDefault the arguments if the command has none
     * @param root what these come from
     */
    static Command complete(Command command, List<String> entrypoint, List<String> byDefault, String root)
            throws SandboxException {
        List<String> words = new ArrayList<>(entrypoint);
        words.addAll(command.arguments().isEmpty() ? byDefault : command.arguments());
        if (words.isEmpty()) {
            throw new SandboxException(Text.printable(root + " has no entry point and no command; name a program"));
        }
        try {
            return command.toBuilder().arguments(words).build();
        } catch (IllegalArgumentException e) {
            throw new SandboxException(Text.printable("the command in " + root + ": " + e.getMessage()), e);
        }
    }
}
