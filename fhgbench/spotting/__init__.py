"""Event spotters."""
