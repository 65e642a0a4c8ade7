"""Stateless feature extractors: each maps a clip to an array (n_frames, n_channels) at a fixed frame rate."""
