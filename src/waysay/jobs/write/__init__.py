"""Writing directions for a route."""
