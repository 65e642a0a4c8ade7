"""Published tables and figures."""
