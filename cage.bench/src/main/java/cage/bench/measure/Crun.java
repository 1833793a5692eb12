package cage.bench.measure;

import cage.bench.support.ImageLayout;
import cage.bench.support.Processes;
import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs an image's /bin/true under crun's default configuration, with no cgroup and no terminal. */
final class Crun implements Race.Turn, Closeable {
    /**
     * Prints the microseconds of one run for each line that it reads. crun does not support a host that has both versions
     * of cgroups, so the shell has namespaces of its own that show none. It stays, so that they cost a run nothing.
     */
    private static final String TIMER = """
            mount -t tmpfs -o ro none /sys/fs/cgroup
            while read -r; do
                start=$EPOCHREALTIME
                crun --root state --cgroup-manager=disabled run --no-new-keyring true </dev/null
                end=$EPOCHREALTIME
                echo $(( ${end/[.,]} - ${start/[.,]} ))
            done
            """;

    private final Process shell;

    Crun(ImageLayout layout) throws IOException, InterruptedException {
        boolean root = Processes.uid() == 0;
        String rootless = root ? "" : " --rootless";
        layout.shell("umoci raw unpack" + rootless + " --image oci:it rootfs; crun spec" + rootless);
        adapt(layout.folder().resolve("config.json"));
        List<String> words = new ArrayList<>(List.of("unshare", "-mpf", "--kill-child", "--mount-proc"));
        words.addAll(root ? List.of() : List.of("--map-root-user"));
        words.addAll(List.of("bash", "-ec", TIMER));
        shell = new ProcessBuilder(words)
                .directory(layout.folder().toFile())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    @Override
    public void take(Series samples) throws IOException {
        shell.getOutputStream().write('\n');
        shell.getOutputStream().flush();
        String micros = shell.inputReader().readLine();
        if (micros == null) {
            throw new IOException("crun failed");
        }
        samples.add(Long.parseLong(micros) / 1e3);
    }

    @Override
    public void close() {
        shell.destroyForcibly().onExit().join();
    }

    private static void adapt(Path file) throws IOException {
        JsonObject config = JsonParser.parseString(Files.readString(file)).getAsJsonObject();
        config.getAsJsonObject("process").addProperty("terminal", false);
        config.getAsJsonObject("process").add("args", new Gson().toJsonTree(List.of(Processes.TRUE)));
        config.getAsJsonObject("linux").remove("resources");
        config.getAsJsonArray("mounts")
                .asList()
                .removeIf(mount ->
                        mount.getAsJsonObject().get("type").getAsString().equals("cgroup"));
        Files.writeString(file, config.toString());
    }
}
