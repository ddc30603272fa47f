"""Design studies: every metric for each value of a setting, and how sure each difference is."""
