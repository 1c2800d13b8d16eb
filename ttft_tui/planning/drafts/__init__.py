"""A run as the app's settings hold it, while the user changes it."""
