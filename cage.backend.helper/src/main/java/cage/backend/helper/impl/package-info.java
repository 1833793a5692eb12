/** The backend whose system calls are made by {@code cage-helper}. */
@NullMarked
package cage.backend.helper.impl;

import org.jspecify.annotations.NullMarked;
