package cage.gateway.http.impl;

import cage.gateway.spi.DeniedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Masks the values in each response, and refuses one that it cannot search. */
final class ResponseFilter extends MessageFilter {
    private static final Pattern STATUS_LINE = Pattern.compile("HTTP/1\\.[01] ([1-9][0-9]{2})( .*)?", Pattern.DOTALL);

    private static final Pattern CHARSET = Pattern.compile("(?i)charset[ \t]*=[ \t\"']*([^ \t\"';,]*)");

    /** These write ASCII as ASCII. */
    private static final Pattern SEARCHABLE_CHARSET =
            Pattern.compile("(?i)|utf[-_]?8(mb4|-sig)?|(us-)?ascii|ansi_x3\\.4-1968|binary"
                    + "|iso[-_]?8859[-_][0-9]+|latin-?[0-9]+|(windows-|cp)(125[0-8]|874)|koi8-[ru]|tis-620"
                    + "|euc-(jp|kr)|gb(k|2312|18030)|big5|shift[-_]jis|windows-31j");

    private final Needles needles;
    private final Exchanges exchanges;
    private final Scrubber body;
    private final FrameFilter frames;

    ResponseFilter(Needles needles, Exchanges exchanges, Sink sandbox) {
        super("response", sandbox);
        this.needles = needles;
        this.exchanges = exchanges;
        body = new Scrubber(needles);
        frames = new FrameFilter(needles, sandbox);
    }

    /** The server has ended. A response that is cut short stays so, without its unfinished line. */
    void finish() throws IOException {
        if (endsAtClose()) {
            writeContent(body.finish());
        }
    }

    @Override
    boolean divert(ByteBuffer bytes) throws IOException {
        if (exchanges.isUpgraded()) {
            frames.read(bytes);
        }
        return exchanges.isUpgraded();
    }

    @Override
    long head(String startLine, HeaderList headers) throws IOException {
        Matcher response = STATUS_LINE.matcher(startLine);
        if (!response.matches()) {
            throw malformed("a malformed status line");
        }
        int status = Integer.parseInt(response.group(1));
        Exchanges.Kind kind = exchanges.first();
        boolean hasBody = status >= 200 && status != 204 && status != 304 && kind != Exchanges.Kind.HEAD;
        long length = hasBody ? lengthOf(headers, UNTIL_CLOSE) : 0;
        if (length != 0) {
            checkSearchable(status, headers);
        }
        if (status == 101) {
            upgrade(kind, headers);
        } else if (status >= 200) {
            exchanges.answered();
        }
        headers.remove("Accept-Ranges");
        writeText(Scrubber.scrub(needles, startLine + "\r\n" + headers.lines()));
        return length;
    }

    @Override
    void content(ByteBuffer bytes) throws IOException {
        writeContent(body.next(bytes));
    }

    @Override
    void end(HeaderList trailers) throws IOException {
        writeContent(body.finish());
        writeEnd(Scrubber.scrub(needles, trailers.lines()));
    }

    private static void checkSearchable(int status, HeaderList headers) throws DeniedException {
        if (!headers.members("Content-Encoding").stream().allMatch("identity"::equals)) {
            throw new DeniedException("the server compressed a response unasked, and a secret could hide in it");
        }
        Matcher charset = CHARSET.matcher(String.join(",", headers.all("Content-Type")));
        while (charset.find()) {
            if (!SEARCHABLE_CHARSET.matcher(charset.group(1)).matches()) {
                throw new DeniedException(
                        "a response's charset is not known to extend ASCII, and a secret could hide in it");
            }
        }
        if (status == 206) {
            throw new DeniedException("the server sent a range unasked, which could hold part of a secret");
        }
    }

    private void upgrade(Exchanges.Kind kind, HeaderList headers) throws DeniedException {
        if (kind != Exchanges.Kind.WEB_SOCKET
                || !headers.members("Upgrade").equals(List.of("websocket"))
                || !headers.members("Sec-WebSocket-Extensions").isEmpty()) {
            throw new DeniedException("the server switched to a protocol or an extension that no request asked for");
        }
        exchanges.upgrade();
    }
}
