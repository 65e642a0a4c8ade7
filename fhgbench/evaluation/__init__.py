"""Protocols, the fold runner, metrics and statistics."""
