"""Composition and instantiation of Hydra configs."""
