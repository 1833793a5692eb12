package cage.itest.contract.programs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.Assume.assumeTrue;

import cage.itest.cli.Typed;
import cage.itest.harness.TimeLimit;
import cage.itest.model.ModelBase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.Test;

/** Programs that keep files in {@code /etc} and {@code /var} work with no option, as they do outside. */
public class InstalledProgramsContract extends ModelBase {
    @Test
    public void rStarts() throws Exception {
        assumeProgram("Rscript");

        assertThat(output(DEFAULTS, "Rscript -e 'sd(1:3)' 2>&1")).isEqualTo("[1] 1");
    }

    @Test
    public void texFindsItsFormats() throws Exception {
        assumeProgram("pdflatex");
        write("a.tex", "\\documentclass{article}\\begin{document}One line.\\end{document}\n", "rw-r--r--");

        assertThat(output(sharingScratch().build(), "pdflatex -halt-on-error a.tex >&2 && head -c 5 a.pdf"))
                .isEqualTo("%PDF-");
    }

    @Test
    @TimeLimit(seconds = 120)
    public void matplotlibFindsItsSettings() throws Exception {
        assumeTrue("needs Debian's matplotlib", Files.exists(Path.of("/usr/lib/python3/dist-packages/matplotlib")));

        assertThat(output(DEFAULTS, "/usr/bin/python3 -c 'import matplotlib as m; print(m.matplotlib_fname())'"))
                .isEqualTo("/etc/matplotlibrc");
    }

    @Test
    public void imageMagickKeepsTheHostsPolicy() throws Exception {
        assumeProgram("convert");

        assertThat(sameAsOutside("convert -list policy")).contains("rights: None");
    }

    @Test
    public void ghostscriptFindsItsCharacterMaps() throws Exception {
        assumeProgram("gs");

        assertThat(output(DEFAULTS, "gs -q -dNODISPLAY -dBATCH -c '/Identity-H /CMap findresource /CMapName get =='"))
                .isEqualTo("/Identity-H");
    }

    @Test
    @TimeLimit(seconds = 180)
    public void chromiumPrintsAPage() throws Exception {
        assumeProgram("chromium");
        write("page.html", "<h1>One line.</h1>", "rw-r--r--");

        assertThat(output(
                        sharingScratch().build(),
                        "chromium --headless --no-sandbox --print-to-pdf=a.pdf page.html >&2 && head -c 5 a.pdf"))
                .isEqualTo("%PDF-");
    }

    @Test
    public void tmuxRunsOnTheSandboxsTerminal() throws Exception {
        assumeProgram("tmux");
        assumeProgram("script");
        String line = "cage run --tty --rw . --chdir . tmux new-session 'tty >pane'";

        try (Typed typed = Typed.onTerminal(scratch, line)) {
            Typed.Result result = typed.end();
            assertThat(result.status()).as(result.stdout()).isZero();
        }
        assertThat(scratch.resolve("pane")).content().startsWith("/dev/pts/");
    }

    @Test
    public void theSystemDescribesItself() throws Exception {
        assumeProgram("lscpu");
        assumeProgram("python3");

        sameAsOutside(". /etc/os-release; echo $ID $VERSION_ID; getconf _NPROCESSORS_CONF; getent services ssh");
        // The rest changes by the moment, or is only for root.
        assertThat(sameAsOutside("lscpu | grep -v -e MHz -e BIOS | tr -s ' '")).contains("Thread(s) per core");
        sameAsOutside("python3 -c 'import mimetypes; print(mimetypes.guess_type(\"a.docx\"))'");
    }

    @Test
    @TimeLimit(seconds = 180)
    public void onlyLinksToSecretsDangle() throws Exception {
        Files.writeString(scratch.resolve("links"), onHost("find /usr -type l ! -xtype l 2>/dev/null; true") + "\n");
        String script = "while IFS= read -r link; do test -e \"$link\" || readlink -m \"$link\"; done <links";

        List<String> targets =
                new ArrayList<>(output(sharingScratch().build(), script).lines().toList());

        // What lies outside the system's folders needs a bind.
        targets.removeIf(target -> !target.matches("/(etc|var)/.*"));
        assertThat(targets).isSubsetOf("/etc/environment", "/etc/ssl/private", "/etc/maven/settings.xml");
    }

    private String sameAsOutside(String script) throws Exception {
        String inside = output(DEFAULTS, script);
        assertThat(inside).isNotBlank().isEqualTo(onHost("export LC_ALL=C.UTF-8; " + script));
        return inside;
    }
}
