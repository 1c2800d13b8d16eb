"""The measuring process. It draws nothing and imports nothing heavy."""
