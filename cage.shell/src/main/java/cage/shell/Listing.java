package cage.shell;

import java.util.AbstractList;
import java.util.List;
import java.util.function.Function;

/** A list of DTOs that knows how it is shown, even when it is empty. */
final class Listing<T> extends AbstractList<T> {
    private final List<T> rows;
    private final Function<List<T>, String> view;

    Listing(List<T> rows, Function<List<T>, String> view) {
        this.rows = rows;
        this.view = view;
    }

    String show() {
        return view.apply(rows);
    }

    @Override
    public T get(int index) {
        return rows.get(index);
    }

    @Override
    public int size() {
        return rows.size();
    }
}
