"""What was really there, as the twin reads it from a world."""
