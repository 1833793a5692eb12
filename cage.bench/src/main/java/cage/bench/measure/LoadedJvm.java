package cage.bench.measure;

import static java.nio.charset.StandardCharsets.UTF_8;

import cage.api.Cage;
import cage.api.SandboxLauncher;
import cage.bench.support.Held;
import cage.bench.support.Processes;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;

/** Another JVM, which reads the name of a backend, launches once on it and answers with the milliseconds. */
public final class LoadedJvm implements Closeable {
    private final Process process;
    private final BufferedWriter requests;
    private final BufferedReader answers;

    LoadedJvm(int openFiles, String... jvmOptions) throws IOException {
        List<String> words = new ArrayList<>(List.of(jvmOptions));
        words.addAll(List.of(LoadedJvm.class.getName(), Integer.toString(openFiles)));
        process = Processes.java(words.toArray(String[]::new)).start();
        requests = process.outputWriter(UTF_8);
        answers = process.inputReader(UTF_8);
    }

    /** The argument is the number of files to hold open. */
    public static void main(String[] arguments) throws Exception {
        try (Held held = new Held()) {
            for (int i = Integer.parseInt(arguments[0]); i > 0; i--) {
                held.add(new FileInputStream("/dev/null"));
            }
            BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            for (String backend = in.readLine(); backend != null; backend = in.readLine()) {
                SandboxLauncher launcher = Cage.launcher(backend);
                System.out.println(Race.millis(() -> Processes.launchTrue(launcher)));
            }
        }
    }

    double launch(String backend) throws IOException {
        requests.write(backend + "\n");
        requests.flush();
        String answer = answers.readLine();
        if (answer == null) {
            throw new IOException("the other JVM has ended");
        }
        return Double.parseDouble(answer);
    }

    @Override
    public void close() throws IOException {
        requests.close();
        process.onExit().join();
    }
}
