"""Language grounded in what you see."""
