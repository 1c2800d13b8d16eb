"""Tables and charts, for files and for the terminal."""
