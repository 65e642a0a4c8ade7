"""Readers and writers of input and output file formats."""
