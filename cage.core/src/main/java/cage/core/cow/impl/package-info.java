/**
 * Copy-on-write layers: the folders that the init mounts as the upper side of an overlay, and what becomes of them.
 *
 * <pre>
 * Layers       one sandbox's layers until its command starts, in a LayerFolder beneath the LayerHome
 * ChangeSet    the same from then on, and whenever KeptChanges opens them again
 * Comparison   an upper folder against the host's and its Census, giving Edits
 * Review       the Edits as Changes, with their GitRisks and LinkRisks
 * Applier      checks a Selection for Conflicts, builds it in a Staging, and renames it into a HostFolder
 * </pre>
 *
 * <p>A kept set is its layers and three files: the Manifest, the EditFile and the Journal. A layer can have a
 * digest of its GitIndex too.
 *
 * <p>A layer's content is hostile, but it is read only after the last program that could change it has ended.
 */
@NullMarked
package cage.core.cow.impl;

import org.jspecify.annotations.NullMarked;
