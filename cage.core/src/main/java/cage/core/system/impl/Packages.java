package cage.core.system.impl;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;

/** The digests that the host's package manager has for the files in {@code /etc} and {@code /var}. */
final class Packages {
    /** By the length of a digest in hexadecimal. */
    private static final Map<Integer, String> ALGORITHMS =
            Map.of(32, "MD5", 40, "SHA-1", 64, "SHA-256", 96, "SHA-384", 128, "SHA-512");

    private static final int RPM_SECONDS = 60;

    private final Path root;
    private final SortedMap<String, String> digests = new TreeMap<>();

    private Packages(Path root) {
        this.root = root;
    }

    /** Returns each file's digest in hexadecimal, by its path from the root. */
    static SortedMap<String, String> digests(Path root) throws IOException {
        Packages packages = new Packages(root);
        packages.readDpkg();
        packages.readApk();
        packages.readPacman();
        packages.readRpm();
        return packages.digests;
    }

    static boolean matches(byte[] content, String digest) {
        try {
            String algorithm = ALGORITHMS.getOrDefault(digest.length(), "none");
            return HexFormat.of()
                    .formatHex(MessageDigest.getInstance(algorithm).digest(content))
                    .equals(digest);
        } catch (NoSuchAlgorithmException e) {
            return false; // dpkg writes a word for a file that it is still installing
        }
    }

    /** A distroless image has a status file and a list of digests for each package, in status.d. */
    private void readDpkg() throws IOException {
        readConffiles(text(root.resolve("var/lib/dpkg/status")));
        for (Path file : Places.matching(root, "var/lib/dpkg/status.d/* var/lib/dpkg/info/*.md5sums")) {
            String text = text(file);
            readConffiles(file.toString().endsWith(".md5sums") ? "" : text);
            for (String top : List.of("  etc/", "  var/")) {
                for (int at = text.indexOf(top); at >= 0; at = text.indexOf(top, at + 1)) {
                    add(
                            text.substring(at + 2, endOfLine(text, at)),
                            text.substring(text.lastIndexOf('\n', at) + 1, at));
                }
            }
        }
    }

    /** Each is a line " /PATH DIGEST", which more words may follow. */
    private void readConffiles(String status) {
        for (int at = status.indexOf("\n /"); at >= 0; at = status.indexOf("\n /", at + 1)) {
            String line = status.substring(at + 3, endOfLine(status, at + 1)).replace(" obsolete", "");
            int space = line.lastIndexOf(' ');
            add(line.substring(0, Math.max(space, 0)), line.substring(space + 1));
        }
    }

    /** F names a folder, R a file in it, and Z has that file's digest: Q, a digit for the algorithm, and Base64. */
    private void readApk() throws IOException {
        String folder = "";
        String name = "";
        for (String line : text(root.resolve("lib/apk/db/installed")).split("\n", 0)) {
            if (line.startsWith("F:")) {
                folder = line.substring(2);
            } else if (line.startsWith("R:")) {
                name = line.substring(2);
            } else if (isWanted(folder + "/") && line.matches("Z:Q\\d[\\w+/]{27}(=|[\\w+/]{16}=)")) {
                add(
                        folder + "/" + name,
                        HexFormat.of().formatHex(Base64.getDecoder().decode(line.substring(4))));
            }
        }
    }

    /** A package's settings are listed last, each as "PATH", a tab and "DIGEST". */
    private void readPacman() throws IOException {
        for (Path file : Places.matching(root, "var/lib/pacman/local/*/files")) {
            String text = text(file);
            int start = text.indexOf("%BACKUP%\n");
            addPairs(start < 0 ? "" : text.substring(start));
        }
    }

    /** Its database has three formats, so rpm itself is asked. On an empty one it would create files. */
    private void readRpm() throws IOException {
        Path rpm = root.resolve("usr/bin/rpm");
        List<Path> found = Places.matching(
                root,
                "usr/lib/sysimage/rpm/rpmdb.sqlite usr/lib/sysimage/rpm/Packages* var/lib/rpm/rpmdb.sqlite"
                        + " var/lib/rpm/Packages*");
        if (found.isEmpty() || !Files.isExecutable(rpm) || !Files.isReadable(found.get(0))) {
            return;
        }
        ProcessBuilder query = new ProcessBuilder(
                        rpm.toString(),
                        "--dbpath=" + found.get(0).getParent(),
                        "--nosignature",
                        "--nodigest",
                        "-qa",
                        "--queryformat=[%{FILENAMES}\\t%{FILEDIGESTS}\\n]")
                .redirectInput(new File("/dev/null"))
                .redirectError(ProcessBuilder.Redirect.DISCARD);
        query.environment().clear();
        Process process = query.start();
        var ended = process.onExit().orTimeout(RPM_SECONDS, TimeUnit.SECONDS).exceptionally(late -> {
            process.toHandle().destroyForcibly();
            return process;
        });
        try (InputStream out = process.getInputStream()) {
            addPairs(new String(out.readAllBytes(), StandardCharsets.UTF_8));
        } finally {
            ended.join();
        }
    }

    private void addPairs(String lines) {
        for (String line : lines.split("\n", 0)) {
            int tab = line.lastIndexOf('\t');
            if (tab > 0) {
                add(line.substring(line.startsWith("/") ? 1 : 0, tab), line.substring(tab + 1));
            }
        }
    }

    private void add(String path, String digest) {
        if (isWanted(path) && !digest.isEmpty() && !path.contains("/.") && path.indexOf(0) < 0) {
            digests.put(path, digest);
        }
    }

    private static boolean isWanted(String path) {
        return path.startsWith("etc/") || path.startsWith("var/");
    }

    private static int endOfLine(String text, int from) {
        int end = text.indexOf('\n', from);
        return end < 0 ? text.length() : end;
    }

    private static String text(Path file) throws IOException {
        try {
            return Files.isReadable(file) && Files.isRegularFile(file)
                    ? new String(Files.readAllBytes(file), StandardCharsets.UTF_8)
                    : "";
        } catch (NoSuchFileException e) {
            return ""; // its package is being removed
        }
    }
}
