"""Saved recognisers, and their application to new recordings."""
