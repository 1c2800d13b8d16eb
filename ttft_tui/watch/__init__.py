"""Watching for days: probes in, and alerts out to the places that they go."""
