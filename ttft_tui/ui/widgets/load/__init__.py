"""A pane under load: the level now, every stream as a cell, the latest waits, and a ladder of the levels so far."""
