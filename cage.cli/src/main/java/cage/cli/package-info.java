/** The commands' face in a terminal: {@code main}, with this process's streams and signals. */
@NullMarked
package cage.cli;

import org.jspecify.annotations.NullMarked;
