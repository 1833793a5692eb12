package cage.gateway.dns.impl;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.dns.DnsQuestion;
import io.netty.handler.codec.dns.DnsRecord;
import io.netty.handler.codec.dns.DnsRecordDecoder;
import io.netty.handler.codec.dns.DnsRecordType;
import io.netty.handler.codec.dns.DnsResponseCode;
import java.util.Locale;
import java.util.Optional;

/** One question from a sandbox, and the answers to it (RFC 1035). */
public final class Query {
    /** A header, the longest name, a type and a class, with room for options, which are passed over. */
    public static final int LONGEST = 512;

    private static final int HEADER = 12;
    private static final int RESPONSE = 0x8000;
    private static final int OPCODE = 0x7800;
    private static final int RECURSION_DESIRED = 0x100;
    private static final int AUTHORITATIVE_AND_RECURSIVE = 0x480;
    private static final int NAME_OF_THE_QUESTION = 0xC000 | HEADER;

    /** A name keeps its address for as long as the sandbox lives. */
    private static final int SECONDS_TO_LIVE = 3600;

    private final ByteBuf echo;
    private final DnsQuestion question;

    private Query(ByteBuf echo, DnsQuestion question) {
        this.echo = echo;
        this.question = question;
    }

    /** Returns empty for anything but a standard query with one question. It keeps nothing of the buffer. */
    public static Optional<Query> parse(ByteBuf message) {
        ByteBuf in = message.slice();
        if (in.readableBytes() < HEADER || (in.getShort(2) & (RESPONSE | OPCODE)) != 0 || in.getShort(4) != 1) {
            return Optional.empty();
        }
        try {
            DnsQuestion question = DnsRecordDecoder.DEFAULT.decodeQuestion(in.skipBytes(HEADER));
            return Optional.of(
                    new Query(Unpooled.wrappedBuffer(ByteBufUtil.getBytes(in, 0, in.readerIndex())), question));
        } catch (Exception e) {
            return Optional.empty();
        }
    }

    /** Returns the name in lower case, with no dot at its end. It can hold any character. */
    public String name() {
        return question.name().substring(0, question.name().length() - 1).toLowerCase(Locale.ROOT);
    }

    /** Returns the number of the type of record that it asks for. */
    public int type() {
        return question.type().intValue();
    }

    /** Returns whether it asks for an IPv4 address. */
    public boolean wantsAddress() {
        return question.type().equals(DnsRecordType.A) && question.dnsClass() == DnsRecord.CLASS_IN;
    }

    /** Returns the answer that gives one. */
    public ByteBuf answer(int address) {
        return reply(DnsResponseCode.NOERROR, 1)
                .writeShort(NAME_OF_THE_QUESTION)
                .writeShort(type())
                .writeShort(DnsRecord.CLASS_IN)
                .writeInt(SECONDS_TO_LIVE)
                .writeShort(Integer.BYTES)
                .writeInt(address);
    }

    /** Returns the answer that the name has no record of this type. */
    public ByteBuf noRecord() {
        return reply(DnsResponseCode.NOERROR, 0);
    }

    /** Returns the answer that there is no such name. */
    public ByteBuf noName() {
        return reply(DnsResponseCode.NXDOMAIN, 0);
    }

    /** Returns the answer that the server has failed. */
    public ByteBuf failure() {
        return reply(DnsResponseCode.SERVFAIL, 0);
    }

    private ByteBuf reply(DnsResponseCode code, int answers) {
        int flags = RESPONSE | AUTHORITATIVE_AND_RECURSIVE | (echo.getShort(2) & RECURSION_DESIRED) | code.intValue();
        return Unpooled.copiedBuffer(echo)
                .setShort(2, flags)
                .setShort(6, answers)
                .setInt(8, 0);
    }
}
