package cage.gateway.impl;

import cage.api.Connection;
import cage.gateway.dns.impl.Query;
import cage.gateway.dns.impl.Responder;
import cage.gateway.io.impl.Causes;
import io.netty.buffer.ByteBuf;
import java.util.HexFormat;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Gives each name that a sandbox may reach an address of the range, at which its connections arrive. */
final class NameServer implements Responder {
    private static final int MOST_WAITING = 256;

    private final HostFilter rules;
    private final NameTable names;
    private final Inlet inlet;
    private final Reporter reporter;
    private int waiting;
    private @Nullable Query lastDenied;

    NameServer(HostFilter rules, NameTable names, Inlet inlet, Reporter reporter) {
        this.rules = rules;
        this.names = names;
        this.inlet = inlet;
        this.reporter = reporter;
    }

    @Override
    public CompletableFuture<ByteBuf> answer(Query query) {
        String name = query.name();
        if (rules.portsOf(name).isEmpty()) {
            deny(query, rules.whyNot(name));
            return CompletableFuture.completedFuture(query.noName());
        }
        if (!query.wantsAddress()) {
            return CompletableFuture.completedFuture(query.noRecord());
        }
        OptionalInt address = names.addressOf(name);
        if (address.isEmpty()) {
            deny(query, "the sandbox has used its " + NameTable.MOST_NAMES + " names");
            return CompletableFuture.completedFuture(query.noName());
        }
        if (waiting == MOST_WAITING) {
            return CompletableFuture.completedFuture(query.failure());
        }
        waiting++;
        return expect(name, address.getAsInt()).handle((none, failure) -> {
            waiting--;
            return failure == null ? query.answer(address.getAsInt()) : query.failure();
        });
    }

    /** Completes once all a name's ports lead to the gateway. It fails, and that is reported, if one cannot. */
    CompletableFuture<?> expect(String name, int address) {
        return CompletableFuture.allOf(rules.portsOf(name).stream()
                .map(port -> inlet.expect(address, port).whenComplete((none, failure) -> {
                    if (failure != null) {
                        reporter.add(Connection.builder(name, Connection.Verdict.FAILED)
                                .port(port)
                                .reason("cannot listen for it in the sandbox: " + Causes.describe(failure))
                                .build());
                    }
                }))
                .toArray(CompletableFuture<?>[]::new));
    }

    /** Returns whether it owes an answer. */
    boolean isBusy() {
        return waiting > 0;
    }

    /** A lookup asks for both kinds of address, and is one attempt. */
    private void deny(Query query, String reason) {
        Query last = lastDenied;
        boolean secondHalf = last != null && last.name().equals(query.name()) && last.type() != query.type();
        lastDenied = secondHalf ? null : query;
        if (!secondHalf) {
            reporter.add(Connection.builder(printable(query.name()), Connection.Verdict.DENIED)
                    .reason(reason)
                    .build());
        }
    }

    private static String printable(String name) {
        StringBuilder out = new StringBuilder();
        name.chars().forEach(c -> {
            if ((c < 0x80 && Character.isLetterOrDigit(c)) || c == '.' || c == '-' || c == '_') {
                out.append((char) c);
            } else {
                out.append('%').append(HexFormat.of().toHexDigits((byte) c));
            }
        });
        return out.toString();
    }
}
