package cage.bench.support;

/** Something to time, or to try. */
public interface Action {
    void run() throws Exception;
}
