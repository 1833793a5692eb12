package cage.itest.contract;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;

/** The test's side of an {@link Operator}. */
record OtherJvm(Process process) {
    /** Sends a request and returns the reply. */
    String ask(String... request) throws IOException {
        send(request);
        return reply();
    }

    /** Sends a request that is answered with a pid. */
    long pidFrom(String... request) throws IOException {
        String reply = ask(request);
        assertThat(reply).containsOnlyDigits();
        return Long.parseLong(reply);
    }

    void send(String... request) throws IOException {
        process.outputWriter().write(String.join("\t", request) + "\n");
        process.outputWriter().flush();
    }

    String reply() throws IOException {
        return process.inputReader().readLine();
    }

    /** Lets the JVM return from {@code main}, and waits for it. */
    void exit() throws IOException, InterruptedException {
        process.outputWriter().close();
        assertThat(process.waitFor()).isZero();
    }

    void kill() throws InterruptedException {
        process.toHandle().destroyForcibly();
        process.waitFor();
    }
}
