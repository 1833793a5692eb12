package cage.core.doctor.impl;

import cage.core.spi.Errno;
import java.util.List;

/** The errors that a sandbox can be the cause of, with those that {@link Errno} has no name for. */
final class Errors {
    static final int EXDEV = 18;
    static final int EFBIG = 27;
    static final int EROFS = 30;
    static final int EPROTONOSUPPORT = 93;
    static final int EAFNOSUPPORT = 97;

    static final List<Integer> OBSERVED = List.of(
            Errno.EPERM,
            Errno.ENOENT,
            Errno.ENOMEM,
            Errno.EACCES,
            Errno.EBUSY,
            EXDEV,
            Errno.EMFILE,
            EFBIG,
            Errno.ENOSPC,
            EROFS,
            Errno.ENOSYS,
            EPROTONOSUPPORT,
            Errno.EOPNOTSUPP,
            EAFNOSUPPORT);

    private Errors() {}
}
