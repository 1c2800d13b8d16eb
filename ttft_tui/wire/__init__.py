"""What each protocol sends and receives. Nothing here does I/O."""
