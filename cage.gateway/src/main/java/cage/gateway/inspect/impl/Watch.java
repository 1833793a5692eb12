package cage.gateway.inspect.impl;

import io.netty.buffer.ByteBuf;
import java.io.IOException;

/** Follows one protocol, and lets through to the server what it has judged. What it keeps is on the heap. */
interface Watch {
    /** Takes all the readable bytes. */
    void fromSandbox(ByteBuf bytes) throws IOException;

    /** Reads what the server has sent, before the sandbox gets it. */
    void fromServer(ByteBuf bytes) throws IOException;

    void sandboxEnded() throws IOException;

    void serverEnded() throws IOException;

    /** The way to the server. A write can bring the server's answer before it returns. */
    interface Outlet {
        void write(ByteBuf bytes) throws IOException;

        void end() throws IOException;
    }
}
