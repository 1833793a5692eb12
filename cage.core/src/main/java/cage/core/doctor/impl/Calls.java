package cage.core.doctor.impl;

import static cage.core.wire.impl.Protocol.OPERAND_ADDRESS;
import static cage.core.wire.impl.Protocol.OPERAND_DESCRIPTOR;
import static cage.core.wire.impl.Protocol.OPERAND_KEEPS_LINK;
import static cage.core.wire.impl.Protocol.OPERAND_MADE;
import static cage.core.wire.impl.Protocol.OPERAND_MESSAGE;
import static cage.core.wire.impl.Protocol.OPERAND_NONE;
import static cage.core.wire.impl.Protocol.OPERAND_OPEN_FLAGS;
import static cage.core.wire.impl.Protocol.OPERAND_PATH;
import static cage.core.wire.impl.Protocol.OPERAND_PATH_AT;
import static cage.core.wire.impl.Protocol.OPERAND_QUERY;

import cage.core.host.Architecture;
import cage.core.seccomp.impl.Denials;
import cage.core.spi.Errno;
import cage.core.wire.impl.Protocol;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What each system call does with a path or an address, and in which arguments the init finds them. */
final class Calls {
    /** What a call wants of its operand. */
    enum Use {
        /** To know of it. */
        LOOK,
        /** To know whether it could change it. */
        PROBE,
        READ,
        EXECUTE,
        /** To change a file that exists. */
        CHANGE,
        /** To write a file, which is made if need be. */
        WRITE,
        MAKE_FOLDER,
        /** To add its name to a folder. */
        ADD,
        /** To take its name out of a folder. */
        REMOVE,
        /** To write to what it has open. */
        FILL,
        CONNECT,
        LISTEN,
        /** To ask a name server. */
        QUERY,
        OTHER
    }

    private record Shape(Use first, int firstOperand, Use second, int secondOperand) {}

    /** Those that a sandbox can be the cause of. */
    private static final List<Integer> ERRORS = List.of(
            Errno.EPERM,
            Errno.ENOENT,
            Errno.ENOMEM,
            Errno.EACCES,
            Errno.EBUSY,
            Errno.EXDEV,
            Errno.EMFILE,
            Errno.EFBIG,
            Errno.ENOSPC,
            Errno.EROFS,
            Errno.ENOSYS,
            Errno.EPROTONOSUPPORT,
            Errno.EOPNOTSUPP,
            Errno.EAFNOSUPPORT);

    private static final int O_WRITING = 03;
    private static final int O_CREAT = 0100;
    private static final int W_OK = 2;
    private static final int NAME = OPERAND_PATH + OPERAND_KEEPS_LINK;
    private static final int NAME_AT = OPERAND_PATH_AT + OPERAND_KEEPS_LINK;
    private static final Shape PLAIN = new Shape(Use.OTHER, OPERAND_NONE, Use.OTHER, OPERAND_NONE);

    private final Map<String, Shape> shapes = new HashMap<>();
    private final Map<Integer, String> names = new HashMap<>();

    Calls(Architecture architecture) {
        Denials.numbers(architecture).forEach((name, number) -> names.put(number, name));
        define("stat lstat access readlink statfs chdir getxattr lgetxattr", Use.LOOK, OPERAND_PATH);
        define("newfstatat statx faccessat faccessat2 readlinkat", Use.LOOK, OPERAND_PATH_AT + 1);
        define("inotify_add_watch", Use.LOOK, OPERAND_PATH + 1);
        define("open", Use.READ, OPERAND_PATH, Use.OTHER, OPERAND_OPEN_FLAGS + 1);
        define("openat", Use.READ, OPERAND_PATH_AT + 1, Use.OTHER, OPERAND_OPEN_FLAGS + 2);
        define("openat2", Use.READ, OPERAND_PATH_AT + 1);
        define("execve", Use.EXECUTE, OPERAND_PATH);
        define("execveat", Use.EXECUTE, OPERAND_PATH_AT + 1);
        define("truncate chmod chown lchown utime utimes setxattr removexattr", Use.CHANGE, OPERAND_PATH);
        define("fchmodat fchmodat2 fchownat utimensat futimesat", Use.CHANGE, OPERAND_PATH_AT + 1);
        define("fchmod fchown fsetxattr", Use.CHANGE, OPERAND_DESCRIPTOR);
        define("creat", Use.WRITE, OPERAND_PATH + OPERAND_MADE);
        define("mkdir", Use.MAKE_FOLDER, NAME + OPERAND_MADE);
        define("mkdirat", Use.MAKE_FOLDER, NAME_AT + OPERAND_MADE + 1);
        define("mknod", Use.ADD, NAME + OPERAND_MADE);
        define("mknodat", Use.ADD, NAME_AT + OPERAND_MADE + 1);
        define("symlink", Use.ADD, NAME + OPERAND_MADE + 1);
        define("symlinkat", Use.ADD, NAME_AT + OPERAND_MADE + 2);
        define("link", Use.LOOK, NAME, Use.ADD, NAME + OPERAND_MADE + 1);
        define("linkat", Use.LOOK, NAME_AT + 1, Use.ADD, NAME_AT + OPERAND_MADE + 3);
        define("rename", Use.REMOVE, NAME, Use.ADD, NAME + OPERAND_MADE + 1);
        define("renameat renameat2", Use.REMOVE, NAME_AT + 1, Use.ADD, NAME_AT + OPERAND_MADE + 3);
        define("unlink rmdir", Use.REMOVE, NAME);
        define("unlinkat", Use.REMOVE, NAME_AT + 1);
        define("pwrite64 writev pwritev pwritev2 fallocate ftruncate sendfile", Use.FILL, OPERAND_DESCRIPTOR);
        define("copy_file_range splice", Use.FILL, OPERAND_DESCRIPTOR + 2);
        define("write", Use.FILL, OPERAND_DESCRIPTOR, Use.QUERY, OPERAND_QUERY + 1);
        define("connect", Use.CONNECT, OPERAND_ADDRESS + 1);
        define("sendto", Use.CONNECT, OPERAND_ADDRESS + 4, Use.QUERY, OPERAND_QUERY + 1);
        define("sendmsg sendmmsg", Use.QUERY, OPERAND_MESSAGE + 1);
        define("bind", Use.LISTEN, OPERAND_ADDRESS + 1);
    }

    /** Returns what the plan tells the init. */
    byte[] toTable() {
        int first = Protocol.OBSERVED_ERRORS / Byte.SIZE;
        byte[] table = new byte[first + 2 * (Collections.max(names.keySet()) + 1)];
        ERRORS.forEach(errno -> table[errno / Byte.SIZE] |= (byte) (1 << errno % Byte.SIZE));
        names.forEach((number, name) -> {
            Shape shape = shapes.getOrDefault(name, PLAIN);
            table[first + 2 * number] = (byte) shape.firstOperand();
            table[first + 2 * number + 1] = (byte) shape.secondOperand();
        });
        return table;
    }

    String name(int number) {
        return names.getOrDefault(number, "call " + number);
    }

    /** Returns what a call with these arguments wants of its first or second operand. */
    Use use(String call, long[] arguments, int operand) {
        Shape shape = shapes.getOrDefault(call, PLAIN);
        if (operand > 0) {
            return shape.second();
        }
        long flags = arguments[shape.firstOperand() % Byte.SIZE + 1];
        return switch (call) {
            case "open", "openat" ->
                (flags & O_CREAT) != 0 ? Use.WRITE : (flags & O_WRITING) != 0 ? Use.CHANGE : Use.READ;
            case "access", "faccessat", "faccessat2" -> (flags & W_OK) != 0 ? Use.PROBE : Use.LOOK;
            default -> shape.first();
        };
    }

    private void define(String calls, Use use, int operand) {
        define(calls, use, operand, Use.OTHER, OPERAND_NONE);
    }

    private void define(String calls, Use first, int firstOperand, Use second, int secondOperand) {
        for (String call : calls.split(" ", 0)) {
            shapes.put(call, new Shape(first, firstOperand, second, secondOperand));
        }
    }
}
