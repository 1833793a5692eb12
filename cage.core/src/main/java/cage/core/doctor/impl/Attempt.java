package cage.core.doctor.impl;

import java.nio.file.Path;

/**
 * What a call tried with a path.
 *
 * @param path inside the sandbox, with the links resolved that were there
 * @param missing how many of its last names do not exist inside
 */
record Attempt(Calls.Use use, int errno, Path path, int missing) {}
