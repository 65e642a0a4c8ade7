"""Tables, figures and comparisons of runs."""
