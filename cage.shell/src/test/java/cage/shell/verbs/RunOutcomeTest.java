package cage.shell.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Change;
import cage.api.Changes;
import cage.api.CommandNotExecutableException;
import cage.api.CommandNotFoundException;
import cage.api.Isolation;
import cage.api.Limit;
import cage.api.NameInUseException;
import cage.api.Outcome;
import cage.api.RootCache;
import cage.api.SandboxException;
import cage.api.Usage;
import cage.shell.verbs.Fakes.Answer;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunOutcomeTest extends VerbTestBase {
    @Test
    void theStatusIsTheCommandsAndNothingIsSaid() {
        endsWith(Outcome.builder().exitCode(3));

        assertThat(call("run", "false").status()).isEqualTo(3);
        assertThat(stderr()).isEmpty();
    }

    @Test
    void aTimeoutIs124EvenIfTheCommandExitsCleanly() {
        endsWith(Outcome.builder().exitCode(0).limit(Limit.TIMEOUT));

        assertThat(call("run", "--timeout", "90s", "sleep").status()).isEqualTo(124);
        assertThat(stderr()).isEqualTo("cage: the command was ended by its limit --timeout 1m30s\n");
    }

    @Test
    void aRunThatPassedALimitNeverSucceeds() {
        endsWith(Outcome.builder().exitCode(0).limit(Limit.MAX_OUTPUT));

        assertThat(call("run", "--max-output", "1k", "seq").status()).isEqualTo(137);
        assertThat(stderr()).contains("--max-output 1K");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            1 | a.test                      | a.test; if the command needs it, add --allow-host a.test
            1 | allowed.test:80             | allowed.test:80; if the command needs it, add --allow-host allowed.test:80
            1 | a.test denied.test b.test   | a.test and others; if the command needs it, add --allow-host a.test
            1 | *.a.test $(x) 10.0.0.1 b.test | b.test; if the command needs it, add --allow-host b.test
            0 | a.test                      |
            1 | denied.test denied.test:80  |
            1 | allowed.test:443            |
            1 | service.test:81 api.test:443 |
            1 | 2.0.18.198.in-addr.arpa |
            """)
    void aFailedRunNamesAHostThatOneMoreRuleWouldAllow(int code, String denied, String advice) {
        endsWith(Outcome.builder().exitCode(code).deniedHosts(List.of(denied.split(" "))));
        String rules = "--allow-host allowed.test --deny-host denied.test --host-service service.test:81";

        assertThat(call("run", (rules + " --secret TOKEN@api.test x").split(" "))
                        .status())
                .isEqualTo(code);

        assertThat(stderr()).isEqualTo(advice == null ? "" : "cage: the network denied " + advice + "\n");
    }

    @Test
    void sigsysIsExplained() {
        endsWith(Outcome.builder().signal(31));

        assertThat(call("run", "old").status()).isEqualTo(159);
        assertThat(stderr()).contains("SIGSYS", "32-bit", "not supported");
    }

    @Test
    void eachKindOfLaunchFailureHasItsStatus() {
        Map.of(
                        127, new CommandNotFoundException("absent"),
                        126, new CommandNotExecutableException("plain"),
                        125, new NameInUseException("a", "pid 1"))
                .forEach((status, failure) -> {
                    launch = () -> {
                        throw failure;
                    };
                    assertThat(call("run", "x").status()).isEqualTo(status);
                    assertThat(stderr()).endsWith("cage: " + failure.getMessage() + "\n");
                });
    }

    @Test
    void theReportReplacesAnOlderOne() throws IOException {
        Files.writeString(folder.resolve("r"), "x".repeat(5000));
        Usage usage = Usage.builder()
                .wallTime(Duration.ofMillis(70))
                .peakMemory(4096, Usage.Source.SAMPLED)
                .build();
        endsWith(Outcome.builder().signal(9).limit(Limit.MEMORY).usage(usage).isolation(Isolation.landlock()));

        call("run", "--report", "r", "hog");

        assertThat(report()).isEqualTo(JsonParser.parseString("""
                {"name": "fake", "exitCode": null, "signal": 9, "killed": false, "limit": "memory", "wallMillis": 70,
                 "cpuMillis": null, "cpuSource": null, "peakMemoryBytes": 4096, "peakMemorySource": "sampled",
                 "outputLost": false, "processLimitMet": false, "isolation": "landlock", "changes": null}"""));
    }

    @Test
    void lostOutputIsAFailureThoughTheCommandExitedWithZero() throws IOException {
        endsWith(Outcome.builder().outputLost(true));

        assertThat(call("run", "--report", "r", "echo").status()).isEqualTo(125);

        assertThat(report().getAsJsonObject().get("outputLost").getAsBoolean()).isTrue();
    }

    @Test
    void aReportToAStreamGoesToTheCallersOwnAndOpensNothing() {
        endsWith(Outcome.builder().exitCode(3));

        assertThat(call("run", "--report", "/dev/stderr", "x").status()).isEqualTo(3);

        assertThat(JsonParser.parseString(stderr())
                        .getAsJsonObject()
                        .get("exitCode")
                        .getAsInt())
                .isEqualTo(3);
    }

    @Test
    void aFailedLaunchLeavesReportFilesAsTheyWere() throws IOException {
        Path old = Files.writeString(folder.resolve("old"), "kept");
        launch = () -> {
            throw new SandboxException("no");
        };

        call("run", "--report", "old", "x");
        call("run", "--report", "new", "x");

        assertThat(old).hasContent("kept");
        assertThat(folder.resolve("new")).doesNotExist();
    }

    @Test
    void aLinkPutInTheReportsPlaceIsNotFollowed() throws IOException {
        Path other = Files.writeString(folder.resolve("other"), "kept");
        launch = () -> {
            Files.delete(folder.resolve("r"));
            Files.createSymbolicLink(folder.resolve("r"), other);
            return process.end.complete(Outcome.builder().build());
        };

        assertThat(call("run", "--report", "r", "x").status()).isEqualTo(125);

        assertThat(other).hasContent("kept");
        assertThat(stderr()).contains("was replaced");
    }

    @ParameterizedTest
    @CsvSource({"0, --apply, apply close", "1, --apply, close", "0, --apply=false, close"})
    void changesAreReportedAndAppliedOnlyAfterSuccess(int code, String option, String calls) throws IOException {
        String path = "/w/\"\n\u009b\u202e" + (char) 0xdcff;
        process.changes = Fakes.of(
                Changes.class,
                Map.of(
                        "list",
                        List.of(Change.of(path, Change.Kind.ADDED)),
                        "keep",
                        "fake",
                        "apply",
                        (Answer) none -> process.calls.add("apply"),
                        "close",
                        (Answer) none -> process.calls.add("close")));
        endsWith(Outcome.builder().exitCode(code));

        call("run", "--cow", "/w", option, "--report", "r", "x");

        assertThat(process.calls).containsExactly(calls.split(" "));
        JsonObject change = report().getAsJsonArray("changes").get(0).getAsJsonObject();
        assertThat(change.get("path").getAsString()).isEqualTo(path);
        assertThat(change.get("kind").getAsString()).isEqualTo("added");
        assertThat(Files.readString(folder.resolve("r"))).matches("[\n -~]*");
    }

    @Test
    void aReportThatCannotBeWrittenSaysWhereTheWorkIs() {
        process.changes =
                Fakes.of(Changes.class, Map.of("list", List.of(), "keep", "job.2", "close", (Answer) none -> null));
        endsWith(Outcome.builder());

        assertThat(call("run", "--cow", "/w", "--apply", "--report", "/dev/full", "x")
                        .status())
                .isEqualTo(125);

        assertThat(stderr()).contains("--report", "changes job.2 --apply");
    }

    @Test
    void changesThatCannotBeListedDoNotKeepAnOldReport() throws IOException {
        Answer refuse = none -> {
            throw new SandboxException("a path is too long");
        };
        process.changes = Fakes.of(Changes.class, Map.of("list", refuse, "close", (Answer) none -> null));
        endsWith(Outcome.builder().exitCode(7));
        Files.writeString(folder.resolve("r"), "old");

        assertThat(call("run", "--cow", "/w", "--report", "r", "x").status()).isEqualTo(125);

        assertThat(stderr()).contains("a path is too long");
        assertThat(report().get("exitCode").getAsInt()).isEqualTo(7);
        assertThat(report().get("changes").isJsonNull()).isTrue();
    }

    @Test
    void progressShowsOnlyOnATerminalAndIsErased() throws IOException {
        Files.write(folder.resolve("root.tar"), new byte[2048]);
        services.put("roots", Fakes.of(RootCache.class, Map.of("unpack", (Answer) arguments -> {
            ((LongConsumer) arguments[1]).accept(1024);
            return folder;
        })));

        call("run", "--rootfs", "root.tar", "x");
        assertThat(stderr()).isEmpty();

        caller.put("isTerminal", true);
        call("run", "--rootfs", "root.tar", "x");
        assertThat(stderr()).contains("50% of 2.0K").endsWith("\r\033[K");
    }

    private JsonObject report() throws IOException {
        return JsonParser.parseString(Files.readString(folder.resolve("r"))).getAsJsonObject();
    }
}
