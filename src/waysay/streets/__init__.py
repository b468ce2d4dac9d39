"""The street graph and everything that can be computed from it, as integer arrays."""
