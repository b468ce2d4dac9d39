"""Directions as sentences and words."""
