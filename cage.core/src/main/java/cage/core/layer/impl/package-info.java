/**
 * Copy-on-write layers: the folders that the init mounts as the upper side of an overlay, and what becomes of them.
 *
 * <pre>
 * LayerHome    where layers are kept
 * LayerFolder  one sandbox's folder and lock, and the removal of those left over
 * Comparison   an upper folder against the host's, giving Edits
 * Application  checks the Edits, builds the new files in a Staging, and renames them into a HostFolder
 * </pre>
 *
 * <p>A layer's content is hostile, but it is read only after the last program that could change it has ended.
 */
@NullMarked
package cage.core.layer.impl;

import org.jspecify.annotations.NullMarked;
