"""The search of a scenario's ranges for cases that miss its limits."""
