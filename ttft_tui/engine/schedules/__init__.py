"""When each request leaves: a class for each pace that a stage can have."""
