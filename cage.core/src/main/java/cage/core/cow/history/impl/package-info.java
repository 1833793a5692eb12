/**
 * A workspace's checkpoints. A <em>state</em> says how the sandbox's view differs from the host's folders: it maps each
 * touched path, with its layer's number as the first name, to a Node.
 *
 * <pre>
 * History        what a caller asks for
 * Scan           the present state, read from the upper folders
 * CheckpointLog  the earlier states, each as its difference from the one before, with the content that is new
 * Difference     what a program would see change between two states
 * Revision       the present state without what was applied or discarded
 * Rebuild        brings a state back into the upper folders, while no sandbox runs
 * Replay         brings it back through the overlays of one that does
 * </pre>
 *
 * <p>A finished upper folder could serve as a lower one, and so be a checkpoint without a copy. But the layers of a
 * mounted overlay cannot change, and a sandbox's servers must outlive a rollback.
 */
@NullMarked
package cage.core.cow.history.impl;

import org.jspecify.annotations.NullMarked;
