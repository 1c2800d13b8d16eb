"""A recording proxy in two processes. The relay forwards and stamps, and the clerk parses and records.

The relay never waits for the clerk, so nothing that goes wrong in recording can reach the application.
"""
