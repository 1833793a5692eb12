package cage.shell.terminal;

import cage.api.Text;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.InterruptedIOException;
import java.io.PrintStream;
import java.io.Reader;
import java.nio.charset.StandardCharsets;

/** Shows a command's output as it comes, escaped and behind a bar, so that it can neither forge a report nor hide one. */
public final class Transcript implements Closeable {
    private static final int LONGEST_LINE = 1000;

    /** How long the output may stay open after the end, where a background process can outlive the command. */
    private static final long LAST_MILLIS = 500;

    private final InputStream output;
    private final PrintStream to;
    private final Thread thread = new Thread(this::copy, "cage-doctor-output");
    private final StringBuilder line = new StringBuilder();
    private final boolean mayStayOpen;

    public Transcript(InputStream output, PrintStream to, boolean mayStayOpen) {
        this.mayStayOpen = mayStayOpen;
        this.output = output;
        this.to = to;
        thread.setDaemon(true);
        thread.start();
    }

    private void copy() {
        try {
            Reader in = new BufferedReader(new InputStreamReader(output, StandardCharsets.UTF_8));
            for (int c = in.read(); c >= 0; c = in.read()) {
                if (c == '\n' || line.length() >= LONGEST_LINE) {
                    print();
                }
                if (c != '\n') {
                    line.append((char) c);
                }
            }
        } catch (IOException e) {
            // It was closed, and what it had so far is shown.
        }
        if (line.length() > 0) {
            print();
        }
    }

    private void print() {
        to.println("| " + Text.printable(line.toString()));
        to.flush();
        line.setLength(0);
    }

    /** Shows the rest of what an ended command wrote. */
    @Override
    public void close() throws IOException {
        try {
            thread.join(mayStayOpen ? LAST_MILLIS : 0);
            output.close();
            thread.join();
        } catch (InterruptedException e) {
            throw new InterruptedIOException("interrupted before all output was shown");
        }
    }
}
