package cage.core.doctor.impl;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** These are judged by their names, so no test needs them to exist. */
class SuggestionRisksTest {
    private final Risks risks =
            new Risks(new Outside(Path.of("/home/me/job"), Path.of("/home/me"), Map.of("PATH", "/home/me/tools/bin")));

    @ParameterizedTest
    @CsvSource({
        "/, false, every file",
        "/home, false, all that is in this folder",
        "/etc, false, all that is in this folder",
        "/home/me, false, a whole home",
        "/home/other, false, a whole home",
        "/root, false, a whole home",
        "/home/other/notes, false, another user",
        "/home/me/.ssh, false, secret",
        "/home/me/.ssh/config, false, secret",
        "/home/me/job/.env.production, false, secret",
        "/home/me/job/tls.key, false, secret",
        "/etc/shadow, false, secret",
        "/home/me/.config/tool/hosts.yml, false, your own settings",
        "/home/me/.m2/settings.xml, false, your own settings",
        "/home/me/.local, false, your own settings",
        "/home/me/.pyenv, true, your own settings",
        "/run/absent/docker.sock, false, the running host",
        "/usr/local/absent, true, what the host runs",
        "/home/me/tools, true, what the host runs",
        "/home/me/job/.git/hooks, true, what the host runs"
    })
    void theseAreTooMuchToSuggest(String path, boolean writable, String words) {
        Risks.Risk risk = risks.of(Path.of(path), writable).orElseThrow();

        assertThat(risk.grave()).isTrue();
        assertThat(risk.text()).contains(words);
    }

    @ParameterizedTest
    @CsvSource({"/home/me/Documents, files of yours", "/etc/absent.conf, a password"})
    void theseAreSuggestedWithAWarning(String path, String words) {
        Risks.Risk risk = risks.of(Path.of(path), false).orElseThrow();

        assertThat(risk.grave()).isFalse();
        assertThat(risk.text()).contains(words);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/", "/home/me"})
    void aBroadWorkingDirectoryIsNoJobs(String directory) {
        Risks ofService = new Risks(new Outside(Path.of(directory), Path.of("/home/me"), Map.of()));

        assertThat(ofService
                        .of(Path.of("/home/me/Documents"), true)
                        .orElseThrow()
                        .text())
                .contains("change files of yours");
    }

    @Test
    void aPrivateFolderAndARepositoryBeneathAreNamed(@TempDir Path folder) throws Exception {
        Path open = Files.createDirectories(folder.resolve("open/project/.git"))
                .resolve("../..")
                .normalize();

        assertThat(risks.of(open, false).orElseThrow().text()).contains("other users may not read");
        assertThat(risks.of(open, true).orElseThrow().text()).contains("git hooks");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/opt/absent",
                "/home/me/job",
                "/home/me/job/.env.example",
                "/home/me/job/secrets.py",
                "/home/me/.pyenv/versions/3",
                "/home/me/.m2/repository"
            })
    void theseCanBeShown(String path) {
        assertThat(risks.of(Path.of(path), false)).isEmpty();
    }
}
