package cage.shell.terminal;

import static org.assertj.core.api.Assertions.assertThat;

import cage.api.ImageReference;
import cage.api.PullProgress;
import cage.api.PullProgress.Phase;
import org.junit.jupiter.api.Test;

class LayerBoardTest {
    private final LayerBoard board = new LayerBoard(ImageReference.parse("localhost/tool:1"));

    @Test
    void eachLayerHasALineWithItsLatestNews() {
        tell(1, Phase.WAITING, 0);
        tell(0, Phase.DONE, 0);
        tell(1, Phase.FETCHING, 1024);

        assertThat(board.lines(80, 24))
                .containsExactly(
                        "cage: pulling (1/2) localhost/tool:1",
                        "done      100% of 4.0K  000000000000  [####################]",
                        "fetching   25% of 4.0K  111111111111  [#####               ]");
    }

    @Test
    void aSmallScreenKeepsTheBusyLayersAndTheirShare() {
        for (int layer = 0; layer < 9; layer++) {
            tell(layer, layer < 4 ? Phase.DONE : Phase.WAITING, 0);
        }
        tell(7, Phase.FETCHING, 2048);

        assertThat(board.lines(26, 3))
                .containsExactly(
                        "cage: pulling (4/9) localh", "waiting     0% of 4.0K  44", "fetching   50% of 4.0K  77");
        assertThat(board.lines(4, 0)).containsExactly("cage");
    }

    @Test
    void aRegistrysOddFiguresAndTextStayInTheirLine() {
        board.accept(PullProgress.of(0, "x:\033[2J\n", Phase.FETCHING, Long.MAX_VALUE, 0));
        board.accept(PullProgress.of(1, "", Phase.FETCHING, -1, -1));

        assertThat(board.lines(80, 24)).hasSize(3).allMatch(line -> line.matches("[ -~]+"));
    }

    @Test
    void aLocalImageShowsOnlyOnceALayerTakesWork() {
        LayerBoard local = new LayerBoard(ImageReference.parse("oci:/a\033b"));
        assertThat(local.lines(80, 24)).isEmpty();

        local.accept(PullProgress.of(0, "sha256:0", Phase.WAITING, 0, 1));

        assertThat(local.lines(80, 24)).hasSize(2).allMatch(line -> line.matches("[ -~]+"));
        assertThat(board.lines(80, 24)).containsExactly("cage: pulling localhost/tool:1");
    }

    private void tell(int layer, Phase phase, long done) {
        board.accept(PullProgress.of(layer, "sha256:" + Integer.toString(layer).repeat(64), phase, done, 4096));
    }
}
