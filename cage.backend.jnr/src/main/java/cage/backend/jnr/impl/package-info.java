/** The backend whose system calls are made in the JVM. */
@NullMarked
package cage.backend.jnr.impl;

import org.jspecify.annotations.NullMarked;
