/** The console of {@code cage shell}. It runs inside the embedded framework, where this jar is a bundle too. */
@NullMarked
package cage.cli.console;

import org.jspecify.annotations.NullMarked;
