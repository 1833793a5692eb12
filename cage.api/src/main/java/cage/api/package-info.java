/**
 * Runs untrusted programs in Linux sandboxes. Start at {@link cage.api.SandboxLauncher}.
 *
 * <p>Three kinds of failure are kept apart. A bad argument is unchecked and thrown by the builder that gets it. A
 * launch that fails is a {@link cage.api.SandboxException}. A program that fails is an {@link cage.api.Outcome}.
 *
 * <p>Values are immutable, services and handles are thread-safe, and builders are neither. Nothing is null unless it
 * is marked so.
 */
@Export(substitution = Export.Substitution.NOIMPORT)
@Version("1.0.0")
@NullMarked
package cage.api;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
