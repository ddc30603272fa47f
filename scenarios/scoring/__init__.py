"""Results against the truth: scores, metrics, limits and comparisons."""
