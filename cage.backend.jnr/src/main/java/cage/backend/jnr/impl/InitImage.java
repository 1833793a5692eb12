package cage.backend.jnr.impl;

import cage.api.HostPath;
import cage.core.spi.Errno;
import cage.core.spi.SystemCallException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/** The init as a descriptor to execute. */
final class InitImage {
    private static final int MFD_CLOEXEC_ALLOW_SEALING = 3;
    private static final int MFD_EXEC = 0x10;
    private static final int F_ADD_SEALS = 1033;
    private static final int ALL_SEALS = 0xf;

    private InitImage() {}

    /** No sandbox can reach a sealed copy through /proc/self/exe and rewrite it. vm.memfd_noexec=2 forbids running one. */
    static Descriptor load(Path file) throws IOException {
        long created = Linux.attempt(() -> Linux.C.memfd_create("cage-init", MFD_CLOEXEC_ALLOW_SEALING | MFD_EXEC));
        if (created == -Errno.EINVAL) { // the flag came with Linux 6.3
            created = Linux.attempt(() -> Linux.C.memfd_create("cage-init", MFD_CLOEXEC_ALLOW_SEALING));
        }
        if (created == -Errno.EACCES) {
            byte[] path = Linux.terminated(HostPath.of(file).toBytes());
            return new Descriptor(Linux.call("open " + file, () -> Linux.C.open(path, Linux.O_CLOEXEC, 0)));
        }
        if (created < 0) {
            throw new SystemCallException("create a memfd", (int) -created);
        }
        Descriptor copy = new Descriptor((int) created);
        try (InputStream in = new FileInputStream(file.toFile())) {
            in.transferTo(new Pipe.Writer(copy));
            copy.call("seal the init", fd -> Linux.C.fcntl(fd, F_ADD_SEALS, ALL_SEALS));
            return copy;
        } catch (IOException e) {
            copy.close();
            throw e;
        }
    }
}
