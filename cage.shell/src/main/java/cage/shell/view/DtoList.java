package cage.shell.view;

import java.util.AbstractList;
import java.util.List;
import java.util.function.Function;

/** A list of DTOs that knows how it is shown, even when it is empty. */
public final class DtoList<T> extends AbstractList<T> {
    private final List<T> rows;
    private final Function<List<T>, String> view;

    public DtoList(List<T> rows, Function<List<T>, String> view) {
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
