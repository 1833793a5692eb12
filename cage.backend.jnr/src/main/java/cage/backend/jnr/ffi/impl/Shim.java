package cage.backend.jnr.ffi.impl;

import jnr.ffi.annotations.In;
import jnr.ffi.annotations.Out;

/** {@code libcage-spawn.so}. */
public interface Shim {
    /** See {@code spawn_stage} in {@code spawn.h}. */
    int cage_spawn(int program, @In int[] fds, int adopt, @Out int[] pidfd);
}
