"""Analysis of recordings into output files."""
