/** Benchmarks, described in docs/performance.md, and the soak test, described in docs/soak.md. */
@NullMarked
package cage.bench;

import org.jspecify.annotations.NullMarked;
