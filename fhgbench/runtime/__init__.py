"""Caching, parallelism and file system access."""
