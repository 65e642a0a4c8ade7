"""Per-frame measurements of the head and face, and the events and kinematics derived from them."""
