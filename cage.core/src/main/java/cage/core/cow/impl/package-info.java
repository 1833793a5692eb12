/**
 * Copy-on-write layers: the folders that the init mounts as the upper side of an overlay, and what becomes of them.
 *
 * <pre>
 * Layers       one sandbox's layers until its command starts, in a LayerFolder beneath the LayerHome
 * ChangeSet    the same from then on, and whenever KeptChanges opens them again
 * Comparison   an upper folder against the host's and its Census, giving Edits
 * Review       the Edits as Changes, with their GitRisks and LinkRisks
 * Applier      checks a Selection for Conflicts, builds it in a Staging, and renames it into a HostFolder
 *
 * Tenancy           one sandbox's hold on a workspace, with the Follower that watches it
 * WorkspaceChanges  a workspace's Changes, each call of which is a Visit
 * Settlement        takes what was applied or discarded out of a workspace's layers
 * </pre>
 *
 * <p>A kept set is its layers and three files: the Manifest, the EditFile and the Journal. A layer can have a
 * digest of its GitIndex too. A workspace has the last two only during an apply, and stores its Census instead.
 *
 * <p>A layer's content is hostile. While a program can change it, it is read only through Windows.
 */
@NullMarked
package cage.core.cow.impl;

import org.jspecify.annotations.NullMarked;
