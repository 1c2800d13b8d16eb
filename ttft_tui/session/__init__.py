"""A live run, and the processes behind it."""
