"""`run --view`: a run's captures, as they come."""
