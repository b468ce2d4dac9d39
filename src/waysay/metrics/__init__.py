"""Scores: statistics for each example, reduced afterwards."""
