package cage.api;

/** A member of a set of constants that may grow, known by its name. */
abstract class Named {
    private final String name;

    Named(String name) {
        this.name = name;
    }

    /** Returns the name, which is also what {@code toString()} gives. It is the same in every release. */
    public String name() {
        return name;
    }

    @Override
    public String toString() {
        return name;
    }
}
