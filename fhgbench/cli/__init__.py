"""Arguments, sweeps and terminal output."""
