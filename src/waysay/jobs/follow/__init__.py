"""Following directions through a city."""
