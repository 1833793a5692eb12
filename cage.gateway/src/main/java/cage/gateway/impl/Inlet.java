package cage.gateway.impl;

import cage.gateway.dns.impl.Responder;
import cage.gateway.io.impl.Watched;
import java.util.concurrent.CompletableFuture;

/** How a sandbox's connections and questions get to the gateway. */
interface Inlet {
    /** What takes them. Addresses are IPv4, as numbers. */
    interface Arrivals extends Responder {
        /** A program has connected to an address and port. */
        void arrived(Watched connection, int address, int port);

        /** The kernel has refused a program's connection, since nobody listens there. */
        void refused(int address, int port);
    }

    int DNS_PORT = 53;

    /** Completes once the name server can be reached. */
    CompletableFuture<?> open();

    /** Completes once connections to an address and port arrive. After a failure it can be tried again. */
    CompletableFuture<?> expect(int address, int port);

    /** Returns whether it holds a connection that has yet to arrive. */
    boolean isBusy();

    /** Passes on those that wait, and takes no more. Completes once none is left to arrive. */
    CompletableFuture<?> close();
}
