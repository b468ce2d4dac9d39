"""The one training loop. It knows no model and no job."""
