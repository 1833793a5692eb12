package cage.shell.gogo;

import org.apache.felix.service.command.Descriptor;

/**
 * What Gogo's {@code help} shows. It reads nothing but the annotations of a method with the command's name, and Gogo
 * never calls these methods on a function.
 */
interface GogoHelp {
    String OPTIONS = "--help lists the options";

    @Descriptor("Runs a command in a new sandbox.")
    default void run(@Descriptor(OPTIONS) String[] words) {}

    @Descriptor("Lists this user's sandboxes.")
    default void ps(@Descriptor(OPTIONS) String[] words) {}

    @Descriptor("Shows the CPU, memory and processes of live sandboxes.")
    default void stats(@Descriptor(OPTIONS) String[] words) {}

    @Descriptor("Shows one sandbox and what is in force on it.")
    default void inspect(@Descriptor(OPTIONS) String[] words) {}

    @Descriptor("Waits for a sandbox to end, and exits as run would have.")
    default void wait(@Descriptor(OPTIONS) String[] words) {}

    @Descriptor("Kills sandboxes, and returns once their names are free.")
    default void kill(@Descriptor(OPTIONS) String[] words) {}

    @Descriptor("Runs a further command in a running sandbox.")
    default void exec(@Descriptor(OPTIONS) String[] words) {}

    @Descriptor("Lists the backends, which is selected, and why any is unusable.")
    default void backends(@Descriptor(OPTIONS) String[] words) {}

    @Descriptor("Says what this host lacks, or what a command lacks in its sandbox.")
    default void doctor(@Descriptor(OPTIONS) String[] words) {}

    @Descriptor("Fetches images into the cache, or brings them up to date.")
    default void pull(@Descriptor(OPTIONS) String[] words) {}

    @Descriptor("Lists or removes images, and the roots that were unpacked from archives.")
    default void cache(@Descriptor(OPTIONS) String[] words) {}

    @Descriptor("Lists, shows, applies, discards or rolls back kept copy-on-write changes.")
    default void changes(@Descriptor(OPTIONS) String[] words) {}
}
