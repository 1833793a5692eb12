/** The benchmarks of docs/performance.md. */
@NullMarked
package cage.bench.measure;

import org.jspecify.annotations.NullMarked;
