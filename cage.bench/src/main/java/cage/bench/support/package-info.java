/** What the benchmarks and the soak share: bubblewrap as their peer, and ways to run and look at processes. */
@NullMarked
package cage.bench.support;

import org.jspecify.annotations.NullMarked;
