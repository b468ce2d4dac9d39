"""Files to records and back. Every complaint names the file and the line."""
