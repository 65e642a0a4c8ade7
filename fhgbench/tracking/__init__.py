"""Trackers: from a video's frames to one track per face."""
