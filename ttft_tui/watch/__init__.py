"""Watching for days: the detector, its alerts, and the places that they go."""
