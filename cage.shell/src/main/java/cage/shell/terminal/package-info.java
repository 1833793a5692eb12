/** What a command does at a person's terminal: its keys, its modes, and what is drawn on it meanwhile. */
@NullMarked
package cage.shell.terminal;

import org.jspecify.annotations.NullMarked;
