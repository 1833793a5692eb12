package cage.user;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.Examination;
import cage.api.Finding;
import cage.api.Suggestion;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A report that is built with the public API alone, as a fake launcher would. */
class ExaminationTest {
    @Test
    void onlyWhatIsNeitherMinorNorWithheldIsSuggested() {
        Examination report = Examination.notStarted("not found")
                .finding(hidden("/opt/tool").build())
                .finding(hidden("/opt/tool").build())
                .finding(hidden("/sys").minor(true).build())
                .finding(hidden("/").warning("hands over everything", true).build())
                .finding(hidden("/etc/tool").warning("shows settings", false).build())
                .build();

        assertThat(report.profile()).containsExactly("ro = [\"/opt/tool\", \"/etc/tool\"]");
        assertThat(report.toString().lines())
                .contains(
                        "  --ro /opt/tool --ro /etc/tool",
                        "      warning: --ro / hands over everything",
                        "      warning: --ro /etc/tool shows settings");
    }

    @Test
    void namesStayText() {
        Examination report = Examination.notStarted("\033[2J")
                .finding(hidden("/a'\n\u202e\"").build())
                .finding(hidden("/b $(c)'").build())
                .build();

        assertThat(report.suggestions())
                .map(Object::toString)
                .containsExactly("--ro $'/a\\047\\012\\342\\200\\256\\042'", "--ro '/b $(c)'\\'''");
        assertThat(report.profile()).containsExactly("ro = [\"/a'\\u000a\\u202e\\\"\", \"/b $(c)'\"]");
        assertThat(report.toString()).matches("[ -~\n]+").contains("hidden path \"/a'\\n\\u202e\\\"\": ");
    }

    private static Finding.Builder hidden(String path) {
        return Finding.builder(Finding.Kind.HIDDEN_PATH, path, "the host has it")
                .remedy(List.of(Suggestion.of("ro", path)));
    }
}
