/** Shows sandboxes in Micrometer. Start at {@link cage.metrics.SandboxMetrics}. */
@Export
@Version("1.0.0")
@NullMarked
package cage.metrics;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
