/** The native functions that the backend calls. Only JNR and this backend use them. */
@NullMarked
package cage.backend.jnr.ffi.impl;

import org.jspecify.annotations.NullMarked;
