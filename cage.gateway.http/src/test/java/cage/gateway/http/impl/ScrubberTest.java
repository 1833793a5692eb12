package cage.gateway.http.impl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

class ScrubberTest {
    private static final String VALUE = "tok/en+Value=1";

    @Provide
    Arbitrary<String> values() {
        return Arbitraries.oneOf(
                        Arbitraries.strings()
                                .withCharRange('!', '~')
                                .ofMinLength(8)
                                .ofMaxLength(60),
                        Arbitraries.strings()
                                .withChars("\\%&25/\"u0")
                                .ofMinLength(8)
                                .ofMaxLength(60))
                .filter(value -> !value.contains("*"));
    }

    @Provide
    Arbitrary<String> noise() {
        return Arbitraries.strings().withCharRange('\0', '\u00ff').ofMaxLength(100);
    }

    @Provide
    Arbitrary<String> nearMisses() {
        return Arbitraries.of("a", "b", "ab", "abab", "\n").list().ofMaxSize(60).map(parts -> String.join("", parts));
    }

    @Property(tries = 300)
    void aValueIsMaskedWhereverTheStreamIsCut(
            @ForAll("values") String value,
            @ForAll("noise") String before,
            @ForAll("noise") String after,
            @ForAll long seed)
            throws IOException {
        assertThat(streamed(value, before + "\n" + value + "\n" + after, seed))
                .hasSize(before.length() + value.length() + after.length() + 2)
                .startsWith(Scrubber.scrub(new Needles(List.of(value)), before) + "\n" + stars(value) + "\n")
                .doesNotContain(value);
    }

    @Property(tries = 300)
    void exactlyTheBytesOfEachOccurrenceAreMaskedAlsoWhereTheyOverlap(
            @ForAll("nearMisses") String text, @ForAll long seed) throws IOException {
        String value = "abababab";
        StringBuilder expected = new StringBuilder(text);
        for (int at = 0; (at = text.indexOf(value, at)) >= 0; at++) {
            expected.replace(at, at + value.length(), stars(value));
        }

        assertThat(streamed(value, text, seed)).isEqualTo(expected.toString());
    }

    @Property(tries = 300)
    void anyMixtureOfEscapesIsMasked(@ForAll("values") String value, @ForAll long seed) throws IOException {
        Random random = new Random(seed);
        List<String> formats = List.of("%c", "%%%02x", "%%%02X", "\\u%04x", "\\u%04X", "&#%d;", "&#x%X;");
        String escaped = value.chars()
                .mapToObj(c -> formats.get(random.nextInt(formats.size())).formatted(c))
                .collect(Collectors.joining());

        assertThat(streamed(value, "\n" + escaped + "\n", seed)).isEqualTo("\n" + stars(escaped) + "\n");
    }

    @Property(tries = 200)
    void jsonAndUrlsAreMaskedAlsoInsideThemselves(@ForAll("values") String value, @ForAll long seed)
            throws IOException {
        String url = URLEncoder.encode(value, ISO_8859_1);
        for (String escaped : List.of(json(value), json(json(value)), url, URLEncoder.encode(url, ISO_8859_1))) {
            assertThat(streamed(value, escaped, seed)).isEqualTo(stars(escaped));
        }
    }

    @Property(tries = 200)
    void base64IsMaskedAtEachAlignmentButForTheCharactersThatItShares(
            @ForAll("values") String value, @ForAll @IntRange(max = 8) int user, @ForAll long seed) throws IOException {
        byte[] credentials = ("u".repeat(user) + value + "tail").getBytes(ISO_8859_1);
        for (Base64.Encoder encoder : List.of(Base64.getEncoder(), Base64.getUrlEncoder())) {
            String masked = streamed(value, json(encoder.encodeToString(credentials)), seed);

            assertThat(masked.chars().filter(c -> c == '*').count() * 6)
                    .isGreaterThanOrEqualTo(value.length() * 8L - 8);
        }
    }

    @Property(tries = 200)
    void otherBytesPassUnchanged(@ForAll("noise") String text, @ForAll long seed) throws IOException {
        assertThat(streamed(VALUE, text, seed)).isEqualTo(text);
    }

    @Example
    void theTokenOfAValueWithASchemeOrAUserIsMaskedAlone() throws IOException {
        assertThat(streamed("Bearer 12345678", "bad token 12345678", 0)).isEqualTo("bad token ********");
        assertThat(streamed("someone:12345678", "someone, 12345678", 0)).isEqualTo("someone, ********");
    }

    @Example
    void eachPartOfAValueIsMaskedButFiller() throws IOException {
        assertThat(streamed("12345678:", "bad key 12345678", 0)).isEqualTo("bad key ********");
        assertThat(streamed("12345678:x-oauth-basic", "12345678, x-oauth-basic", 0))
                .isEqualTo("********, x-oauth-basic");
        assertThat(streamed("Key 12345678:abcdefgh", "abcdefgh 12345678 Key", 0))
                .isEqualTo("******** ******** Key");
    }

    @Example
    void onlyTheUnfinishedLineWaits() {
        Needles needles = new Needles(List.of(VALUE));

        assertThat(next(new Scrubber(needles), "event\nis it tok/e")).isEqualTo("event\n");
        assertThat(next(new Scrubber(needles), "event\nis it tok/x")).isEqualTo("event\n");
        assertThat(next(new Scrubber(needles), "data: 1\n\n")).isEqualTo("data: 1\n\n");
        assertThat(next(new Scrubber(needles), "{\"tok\":1}\n")).isEqualTo("{\"tok\":1}\n");
        Scrubber endless = new Scrubber(needles);
        next(endless, "x".repeat(100_000));
        assertThat(endless.held()).isEqualTo(needles.longestMatch());
    }

    @Property(tries = 200)
    void whatWaitsIsTheSameForAllValuesOfALength(
            @ForAll("values") String value, @ForAll("noise") String noise, @ForAll long seed) throws IOException {
        Scrubber right = new Scrubber(new Needles(List.of(value)));
        Scrubber wrong = new Scrubber(new Needles(List.of("z".repeat(value.length()))));
        String guess = value.substring(0, value.length() - 1);

        Tape.play(
                guess + noise + guess.repeat(20) + value + "\n" + guess,
                seed,
                bytes -> assertThat(right.next(bytes.duplicate()).remaining())
                        .isEqualTo(wrong.next(bytes).remaining()));
    }

    @Property(tries = 100)
    void theLongestSpellingIsMaskedInALineThatDoesNotEnd(@ForAll("values") String value, @ForAll long seed)
            throws IOException {
        String escaped = value.chars().mapToObj("\\\\u%04x"::formatted).collect(Collectors.joining());
        String gap = " ".repeat(1000);

        assertThat(streamed(value, gap + escaped + gap, seed)).isEqualTo(gap + stars(escaped) + gap);
    }

    private static String next(Scrubber scrubber, String text) {
        return ISO_8859_1.decode(scrubber.next(Tape.bytes(text))).toString();
    }

    private static String streamed(String value, String text, long seed) throws IOException {
        Scrubber scrubber = new Scrubber(new Needles(List.of(value)));
        Tape out = new Tape();
        Tape.play(text, seed, bytes -> out.write(scrubber.next(bytes)));
        out.write(scrubber.finish());
        return out.take();
    }

    private static String json(String text) {
        return text.replace("\\", "\\\\").replace("\"", "\\\"").replace("/", "\\/");
    }

    private static String stars(String text) {
        return "*".repeat(text.length());
    }
}
