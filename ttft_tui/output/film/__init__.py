"""A clip: one round at its true pace, as a GIF or an asciicast."""
