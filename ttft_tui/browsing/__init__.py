"""Finding runs in the library: the listing and its cache, search, and trends across runs."""
