/** The soak test and the fault test of docs/soak.md. */
@NullMarked
package cage.bench.soak;

import org.jspecify.annotations.NullMarked;
