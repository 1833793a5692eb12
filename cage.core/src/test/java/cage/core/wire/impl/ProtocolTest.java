package cage.core.wire.impl;

import static org.assertj.core.api.Assertions.assertThat;

import cage.core.spi.DriverFailures;
import cage.core.spi.Hatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Java and C each have their own copy of the protocol's numbers. */
class ProtocolTest {
    private final Map<String, Integer> header = readHeader();

    @Test
    void constantsHaveTheValuesOfTheHeader() throws Exception {
        Map<String, Integer> java = new TreeMap<>();
        for (Field field : Protocol.class.getFields()) {
            if (field.getType() == int.class && !field.getName().startsWith("SIG")) {
                java.put(field.getName(), field.getInt(null));
            }
        }
        assertThat(header).containsAllEntriesOf(java);
        assertThat(java).hasSizeGreaterThan(40);
    }

    @Test
    void stepsServicesLimitsAndSourcesAreInTheOrderOfTheHeader() {
        assertThat(namesAfter("STEP_")).isEqualTo(spelled(List.of(Step.values()).stream()));
        assertThat(namesAfter("SERVICE_")).isEqualTo(spelled(List.of(Service.values()).stream()));
        assertThat(namesAfter("LIMIT_")).isEqualTo(spelled(Stream.concat(Stream.of("none"), Protocol.LIMITS.stream())));
        assertThat(namesAfter("SOURCE_"))
                .isEqualTo(spelled(Stream.concat(Stream.of("none"), Protocol.SOURCES.stream())));
    }

    @Test
    void aDriversFailuresReadAsAnInits() {
        List<Object> read = new ArrayList<>();
        FrameAssembler frames = new FrameAssembler((type, fields) -> read.addAll(List.of(type, Failure.read(fields))));
        frames.add(ByteBuffer.wrap(DriverFailures.ofSpawn(12)));
        frames.add(ByteBuffer.wrap(DriverFailures.ofEnter(3)));

        assertThat(read)
                .containsExactly(
                        Protocol.FRAME_FAILED,
                        new Failure(Step.SPAWN, 12, 0, "", ""),
                        Protocol.FRAME_FAILED,
                        new Failure(Step.ENTER, 3, 0, "", ""));
    }

    @Test
    void aGatewaysRequestsHaveTheValuesOfTheHeader() throws Exception {
        assertThat(namesAfter("HATCH_")).hasSize(5);
        for (String name : namesAfter("HATCH_")) {
            assertThat(Hatch.class.getField(name).getInt(null)).as(name).isEqualTo(header.get("HATCH_" + name));
        }
    }

    private List<String> namesAfter(String prefix) {
        return header.keySet().stream()
                .filter(name -> name.startsWith(prefix))
                .map(name -> name.substring(prefix.length()))
                .toList();
    }

    private static List<String> spelled(Stream<?> values) {
        return values.map(value -> value.toString().toUpperCase(Locale.ROOT).replace('-', '_'))
                .toList();
    }

    private static Map<String, Integer> readHeader() {
        Map<String, Integer> values = new LinkedHashMap<>();
        String text;
        try {
            text = Files.readString(Path.of("src/main/c/sys/protocol.h")).replaceAll("(?s)/\\*.*?\\*/", "");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        for (Matcher body = Pattern.compile("\\{([^}]*)}").matcher(text); body.find(); ) {
            int next = 0;
            for (Matcher item = Pattern.compile("(\\w+)(?: = (-?\\w+)(?: << (\\d+))?)?")
                            .matcher(body.group(1));
                    item.find(); ) {
                if (item.group(2) != null) {
                    next = Integer.decode(item.group(2))
                            << Integer.parseInt(Objects.requireNonNullElse(item.group(3), "0"));
                }
                values.put(item.group(1), next++);
            }
        }
        return values;
    }
}
