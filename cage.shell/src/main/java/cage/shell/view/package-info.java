/** The API's values as DTOs, tables, JSON and patches. */
@NullMarked
package cage.shell.view;

import org.jspecify.annotations.NullMarked;
