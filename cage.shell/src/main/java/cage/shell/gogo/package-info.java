/** The commands' face in Gogo, in the scope {@code cage}. */
@NullMarked
package cage.shell.gogo;

import org.jspecify.annotations.NullMarked;
