package cage.api;

import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A connection through a filtered {@link Network} that has ended, or an attempt at one. */
public final class Connection {
    /** What the gateway made of it. Compare with {@code equals}; later releases may add verdicts. */
    public static final class Verdict extends Named {
        /** It reached its server. If it has a reason, it was then cut. */
        public static final Verdict ALLOWED = new Verdict("allowed");

        /** It broke a rule or passed a limit. */
        public static final Verdict DENIED = new Verdict("denied");

        /** The rules allow it, but its server could not be reached. */
        public static final Verdict FAILED = new Verdict("failed");

        /** It came in through a published port. */
        public static final Verdict PUBLISHED = new Verdict("published");

        private Verdict(String name) {
            super(name);
        }
    }

    /** A private copy that nothing changes. */
    private final Builder values;

    private Connection(Builder values) {
        this.values = values;
    }

    /** Returns a builder for one that starts now, and has no port and no bytes. */
    public static Builder builder(String host, Verdict verdict) {
        return new Builder(host, verdict);
    }

    /** Returns a builder that starts from this connection. */
    public Builder toBuilder() {
        return new Builder(values);
    }

    /** Returns the name that the command asked for, in printable ASCII. A published port's is {@code localhost}. */
    public String host() {
        return values.host;
    }

    /** Returns the port as the sandbox sees it, or empty for a name that was denied when it was looked up. */
    public OptionalInt port() {
        return values.port;
    }

    /** Returns the verdict. */
    public Verdict verdict() {
        return values.verdict;
    }

    /** Returns why it was denied, failed or was cut, as one printable line. */
    public Optional<String> reason() {
        return Optional.ofNullable(values.reason);
    }

    /** Returns the address of the other side: the server, the proxy, or a published port's client. */
    public Optional<InetAddress> address() {
        return Optional.ofNullable(values.address);
    }

    /** Returns how many bytes the gateway took from the sandbox. */
    public long sent() {
        return values.sent;
    }

    /** Returns how many bytes it gave the sandbox. */
    public long received() {
        return values.received;
    }

    /** Returns when it began. */
    public Instant start() {
        return values.start;
    }

    /** Returns how long it lasted. */
    public Duration duration() {
        return values.duration;
    }

    /** Returns how many attempts before this one are not reported, because the sandbox made too many that failed. */
    public long omitted() {
        return values.omitted;
    }

    /** Returns a line such as {@code denied example.org:80: no rule allows this port}. */
    @Override
    public String toString() {
        return verdict() + " " + host() + (port().isPresent() ? ":" + port().getAsInt() : "")
                + reason().map(": "::concat).orElse("");
    }

    /** Builds a connection, for a test of a listener. Each method sets what the getter of the same name returns. */
    public static final class Builder {
        private final String host;
        private Verdict verdict;
        private OptionalInt port = OptionalInt.empty();
        private @Nullable String reason;
        private @Nullable InetAddress address;
        private long sent;
        private long received;
        private Instant start;
        private Duration duration = Duration.ZERO;
        private long omitted;

        private Builder(String host, Verdict verdict) {
            this.host = Objects.requireNonNull(host, "host");
            this.verdict = Objects.requireNonNull(verdict, "verdict");
            start = Instant.now();
        }

        private Builder(Builder other) {
            host = other.host;
            verdict = other.verdict;
            port = other.port;
            reason = other.reason;
            address = other.address;
            sent = other.sent;
            received = other.received;
            start = other.start;
            duration = other.duration;
            omitted = other.omitted;
        }

        /** Sets the verdict. */
        public Builder verdict(Verdict value) {
            verdict = Objects.requireNonNull(value, "verdict");
            return this;
        }

        /** Sets the port. */
        public Builder port(int value) {
            port = OptionalInt.of(value);
            return this;
        }

        /** Sets the reason. */
        public Builder reason(String value) {
            reason = Text.printable(value);
            return this;
        }

        /** Sets the address. */
        public Builder address(InetAddress value) {
            address = value;
            return this;
        }

        /** Sets the bytes sent. */
        public Builder sent(long value) {
            sent = value;
            return this;
        }

        /** Sets the bytes received. */
        public Builder received(long value) {
            received = value;
            return this;
        }

        /** Sets the start. */
        public Builder start(Instant value) {
            start = Objects.requireNonNull(value, "start");
            return this;
        }

        /** Sets the duration. */
        public Builder duration(Duration value) {
            duration = Objects.requireNonNull(value, "duration");
            return this;
        }

        /** Sets the number of attempts omitted. */
        public Builder omitted(long value) {
            omitted = value;
            return this;
        }

        /** Returns the connection. */
        public Connection build() {
            return new Connection(new Builder(this));
        }
    }
}
