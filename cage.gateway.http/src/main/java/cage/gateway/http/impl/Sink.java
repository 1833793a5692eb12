package cage.gateway.http.impl;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Takes all that remains of a buffer, which is lent for the call. */
interface Sink {
    void write(ByteBuffer bytes) throws IOException;
}
