package cage.shell.terminal;

import cage.api.ImageReference;
import cage.api.PullProgress;
import cage.api.PullProgress.Phase;
import cage.api.Text;
import cage.shell.view.Figures;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The latest news of each layer of a pull, as lines for a screen of any size. Any thread may use it. */
final class LayerBoard implements Consumer<PullProgress> {
    private static final int BAR = 20;

    private final ImageReference image;
    private final Map<Integer, PullProgress> layers = new TreeMap<>();

    LayerBoard(ImageReference image) {
        this.image = image;
    }

    @Override
    public synchronized void accept(PullProgress news) {
        layers.put(news.layer(), news);
    }

    /** Returns a heading and a line for each layer. Where they do not fit, the busy ones are kept, then those that wait. */
    synchronized List<String> lines(int columns, int rows) {
        if (layers.isEmpty() && image.path().isPresent()) {
            return List.of(); // A local image that is unchanged is no pull.
        }
        List<String> lines = new ArrayList<>(List.of(heading()));
        layers.values().stream()
                .sorted(Comparator.comparingInt(LayerBoard::rank))
                .limit(Math.max(0, rows - 1))
                .sorted(Comparator.comparingInt(PullProgress::layer))
                .forEach(layer -> lines.add(line(layer)));
        return lines.stream()
                .map(line -> Frames.cut(Text.printable(line), columns))
                .toList();
    }

    private String heading() {
        long done = layers.values().stream()
                .filter(layer -> layer.phase().equals(Phase.DONE))
                .count();
        return "cage: pulling " + (layers.isEmpty() ? "" : "(" + done + "/" + layers.size() + ") ") + image;
    }

    private static int rank(PullProgress layer) {
        return layer.phase().equals(Phase.DONE) ? 2 : layer.phase().equals(Phase.WAITING) ? 1 : 0;
    }

    /** What matters most comes first, since a narrow screen loses the end. */
    private static String line(PullProgress layer) {
        double share = layer.phase().equals(Phase.DONE)
                ? 1
                : Math.max(0, Math.min(1, (double) layer.done() / Math.max(1, layer.size())));
        return String.format(
                Locale.ROOT,
                "%-9s %3d%% of %4s  %s  [%-" + BAR + "s]",
                layer.phase(),
                (int) (share * 100),
                Figures.size(layer.size()),
                Figures.digest(layer.digest()),
                "#".repeat((int) (share * BAR)));
    }
}
