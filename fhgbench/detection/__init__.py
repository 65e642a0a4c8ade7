"""Landmark detectors for still images: those of chapter 3, Face Mesh and dlib."""
