/** Compiles policies and commands for the init. Nothing here starts a process. */
@NullMarked
package cage.core.plan.impl;

import org.jspecify.annotations.NullMarked;
