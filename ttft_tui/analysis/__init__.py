"""Tables computed from recordings."""
