"""Recordings played back: the timeline, the player and the blind test."""
