/** Holds tests only. They see cage through its API alone. */
module cage.itest {
    requires cage.api;
}
