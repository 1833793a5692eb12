package cage.image.manifest.impl;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.entry;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImageConfigurationTest {
    private static final String START = "{'rootfs':{'type':'layers'},'config':";

    @ParameterizedTest
    @ValueSource(strings = {"null", "{}", "{'Env':null,'Cmd':null,'Entrypoint':[''],'User':null,'WorkingDir':''}"})
    void whatIsNullOrAbsentIsEmpty(String settings) throws IOException {
        assertThat(read(settings)).isEqualTo(new RunDefaults(Map.of(), "", "", List.of(), List.of()));
    }

    @Test
    void theLastValueOfAVariableCounts() throws IOException {
        assertThat(read("{'Env':['B=1','A=x=y','B=2','A','BARE','=z',null,'EMPTY=','FACE=\\ud83d\\ude00']}")
                        .env())
                .containsExactly(entry("B", "2"), entry("A", "x=y"), entry("EMPTY", ""), entry("FACE", "😀"));
    }

    @Test
    void aStringIsOneWordAndAFieldHasAnyCase() throws IOException {
        assertThat(read("{'entrypoint':'sh -c','CMD':['a b',''],'user':'1:2','Labels':{'a':1,'A':2}}"))
                .isEqualTo(new RunDefaults(Map.of(), "", "1:2", List.of("sh -c"), List.of("a b", "")));
    }

    @ParameterizedTest
    @CsvSource({"app, /app", "/a//b/./c/, /a/b/c", "../../a/../b, /b", "., /", "/żółw, /żółw"})
    void theDirectoryIsAbsoluteAndClean(String given, String expected) throws IOException {
        assertThat(read("{'WorkingDir':'" + given + "'}").directory()).isEqualTo(expected);
    }

    @Test
    void aByteOrderMarkAndCrlfChangeNothing() throws IOException {
        assertThat(parse("\uFEFF" + START + "\r\n{'User':'app'}}\r\n").defaults())
                .isEqualTo(read("{'User':'app'}"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'Env':['A=\\u0000']}     | is invalid: config.Env[0] holds a NUL
            {'Env':'A=1'}            | is invalid: config.Env must be a list
            {'Cmd':[1]}              | is invalid: config.Cmd[0] must be a string
            {'User':0}               | is invalid: config.User must be a string
            {'User':'app','user':''} | is invalid: config.User is there twice
            {'User':null,'User':'a'} | is invalid: config.User is there twice
            []                       | is invalid: config must be an object
            {User:'app'}             | is not valid JSON
            {'User':'app',}          | is not valid JSON
            {'User':'\\uZZZZ'}        | is not valid JSON
            {'User':'\\ud800'}        | is not valid JSON
            {/* note */}             | is not valid JSON
            {}} {                    | is not valid JSON
            {                        | is not valid JSON
            """)
    void whatIsWrongIsNamed(String settings, String problem) {
        assertThatIOException().isThrownBy(() -> read(settings)).withMessage("the configuration " + problem);
    }

    @Test
    void aDocumentIsBounded() {
        assertThatIOException().isThrownBy(() -> read("[".repeat(100_000))).withMessageContaining("64 deep");
        assertThatIOException()
                .isThrownBy(() -> read("[" + "0,".repeat(300_000)))
                .withMessageContaining("200000 values");
        assertThatIOException().isThrownBy(() -> read(" ".repeat(4 << 20))).withMessageContaining("larger than 4M");
        assertThatIOException().isThrownBy(() -> parse("")).withMessageContaining("not valid JSON");
        assertThatIOException().isThrownBy(() -> parse("{}")).withMessageContaining("rootfs.type");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-1", "1.5", "1e3", "9223372036854775807", "1e999999999", "\"1\"", "null"})
    void aSizeIsAPlainWholeNumber(String size) {
        assertThatIOException()
                .isThrownBy(() -> JsonValue.parse("it", size.getBytes(UTF_8)).count())
                .withMessageContaining("whole number");
    }

    private static RunDefaults read(String settings) throws IOException {
        return parse(START + settings + "}").defaults();
    }

    private static ImageConfiguration parse(String json) throws IOException {
        return ImageConfiguration.parse(json.replace('\'', '"').getBytes(UTF_8));
    }
}
