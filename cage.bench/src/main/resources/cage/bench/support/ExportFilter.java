import cage.core.host.Architecture;
import cage.core.seccomp.impl.FilterSpec;
import cage.core.seccomp.impl.PidScope;
import cage.core.seccomp.impl.SyscallFilter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;

/**
 * Writes the seccomp program of the default policy to a file. It runs from source in a JVM of its own, because it alone
 * looks behind the API. Arguments: the file, whether Landlock scopes signals, whether the caller is root.
 */
final class ExportFilter {
    public static void main(String[] arguments) throws Exception {
        Architecture architecture =
                System.getProperty("os.arch").equals("aarch64") ? Architecture.AARCH64 : Architecture.X86_64;
        boolean scoped = Boolean.parseBoolean(arguments[1]);
        boolean root = Boolean.parseBoolean(arguments[2]);
        FilterSpec spec = new FilterSpec(
                architecture,
                Set.of(),
                PidScope.SANDBOX,
                false,
                scoped,
                root,
                true,
                false,
                false,
                false,
                false,
                false,
                cage.api.User.of(1000, 1000));
        Files.write(Path.of(arguments[0]), SyscallFilter.compile(spec));
    }
}
