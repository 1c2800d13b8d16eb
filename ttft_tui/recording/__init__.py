"""Recordings on disk: the Parquet format and the library."""
