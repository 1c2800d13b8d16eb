"""Simulated models, served over real HTTP by a process of their own."""
