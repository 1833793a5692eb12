package cage.gateway.dns.impl;

import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;

/** Answers questions, on the thread of the scope that they came in. */
public interface Responder {
    /** The result never fails. */
    CompletableFuture<ByteBuf> answer(Query query);
}
