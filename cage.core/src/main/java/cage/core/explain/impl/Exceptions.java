package cage.core.explain.impl;

import cage.api.SandboxException;
import cage.api.SandboxUnavailableException;
import cage.api.Text;
import java.io.IOException;

/** The API's exceptions for failures that no init has reported. */
public final class Exceptions {
    private Exceptions() {}

    /** Gives any failure of input or output the API's type. */
    public static SandboxException of(IOException e) {
        return e instanceof SandboxException known
                ? known
                : new SandboxException(Text.printable(String.valueOf(e.getMessage())), e);
    }

    /** For any use of a backend that has been closed. */
    public static SandboxException stopped(String backend) {
        return new SandboxUnavailableException(
                "the backend " + backend + " has stopped; get the launcher service again");
    }
}
