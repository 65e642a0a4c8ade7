"""The synthetic face model, its motions, and a renderer for synthetic heads and photographs."""
