"""Translating a sentence that may come with a picture."""
