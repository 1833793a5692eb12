/** Chooses what the default root shows of the host's {@code /etc} and {@code /var}, and keeps it as one tree. */
@NullMarked
package cage.core.system.impl;

import org.jspecify.annotations.NullMarked;
