package cage.api;

import cage.api.output.impl.OutputCopy;
import cage.api.output.impl.OutputReader;
import cage.api.output.impl.TreeRemoval;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.CopyOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;

/**
 * Reads what a command left in a writable folder.
 *
 * <p>A command can leave a link to one of the caller's secrets there, a FIFO that never opens, or a sparse file of a
 * terabyte. These methods read regular files only, follow no link beneath the folder, and stop at a cap. That holds even
 * while a program is still changing the folder.
 *
 * <pre>{@code
 * launcher.run(policy.writable(out, "/out").build(), command);
 * byte[] pdf = OutputFiles.read(out, "report.pdf", 20 << 20);
 * }</pre>
 */
public final class OutputFiles {
    private OutputFiles() {}

    /**
     * Reads every regular file beneath a folder, and passes over links, FIFOs and sockets.
     *
     * @param maxBytes the most that the files may hold together
     * @return each file's content by its relative path, such as {@code pages/1.png}. The program chose the names: see
     *     {@link Text#fileName} and {@link Text#printable}.
     * @throws SandboxException if the files hold more, or the folder has more than 10,000 entries or 32 levels
     * @throws java.io.InterruptedIOException if the thread is interrupted; it keeps its interrupt status
     */
    public static SortedMap<String, byte[]> read(Path folder, int maxBytes) throws IOException {
        return new OutputReader(folder, inMemory(maxBytes)).readAll();
    }

    /**
     * Reads one regular file beneath a folder, whatever else is there.
     *
     * @param name a relative path without {@code ..}
     * @throws NoSuchFileException if there is no such file
     * @throws SandboxException if it holds more than {@code maxBytes}, is not a regular file or lies behind a link
     * @throws java.io.InterruptedIOException if the thread is interrupted; it keeps its interrupt status
     */
    public static byte[] read(Path folder, String name, int maxBytes) throws IOException {
        return new OutputReader(folder, inMemory(maxBytes)).open(relative(name)).readAndClose();
    }

    /**
     * Opens one regular file beneath a folder, of any size up to the cap. It fails as {@link #read(Path, String, int)}
     * does. The stream ends at the size that the file has now, whatever is appended later, and a read throws a {@link
     * SandboxException} if the file was cut short meanwhile. Close it.
     */
    public static InputStream open(Path folder, String name, long maxBytes) throws IOException {
        return new OutputReader(folder, maxBytes).open(relative(name));
    }

    /**
     * Copies what {@link #open} gives to a new file, with the caller's default permissions. The target appears only once
     * it is whole. If this method throws, nothing is left behind and an older target is as it was.
     *
     * @param target a path outside the folder, where no sandbox can write
     * @param options {@link java.nio.file.StandardCopyOption#REPLACE_EXISTING}, or none
     * @return the number of bytes
     * @throws java.nio.file.FileAlreadyExistsException if the target exists and is not to be replaced
     */
    public static long copy(Path folder, String name, Path target, long maxBytes, CopyOption... options)
            throws IOException {
        return new OutputCopy(folder, target, maxBytes).file(relative(name), options);
    }

    /**
     * Copies the regular files and folders beneath a folder to a new one, and passes over links, FIFOs and sockets. The
     * limits are those of {@link #read(Path, int)}. The target appears only once it is whole, with the caller's default
     * permissions throughout. If this method throws, nothing is left behind.
     *
     * @param target a path outside the folder, where no sandbox can write
     * @param maxBytes the most that the files may hold together
     * @return the number of bytes
     * @throws java.nio.file.FileAlreadyExistsException if the target exists
     */
    public static long copy(Path folder, Path target, long maxBytes) throws IOException {
        return new OutputCopy(folder, target, maxBytes).tree();
    }

    /**
     * Deletes a path if it exists, and all beneath it, whatever the permissions and the depth. It follows no link. Unlike
     * reading, this is safe only once every sandbox that could write there has ended.
     */
    public static void delete(Path folder) throws IOException {
        TreeRemoval.remove(folder);
    }

    private static int inMemory(int maxBytes) {
        return Checks.range("maxBytes", maxBytes, 0, Integer.MAX_VALUE - 8);
    }

    private static Path relative(String name) {
        List<String> parts = List.of(Checks.text("a file's name", name).split("/", -1));
        if (parts.contains("") || parts.contains("..")) {
            throw new IllegalArgumentException(
                    "a file's name must be a relative path without '..': " + Text.quoted(name));
        }
        // Through HostPath, the name is UTF-8 under any locale.
        Path absolute = HostPath.of("/dev/null/" + name).toPath();
        return absolute.subpath(2, absolute.getNameCount());
    }
}
