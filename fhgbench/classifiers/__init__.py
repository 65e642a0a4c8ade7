"""Scikit-learn estimators over lists of (n_frames, n_channels) arrays, and decision fusion."""
