"""Every run behind a published table, as one resumable command."""
