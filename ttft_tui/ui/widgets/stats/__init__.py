"""The parts of the Stats page."""
