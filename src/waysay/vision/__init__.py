"""Pictures in, feature stores out."""
