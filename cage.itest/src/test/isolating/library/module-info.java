/** A library with a resource. */
module library {
    exports library;
}
