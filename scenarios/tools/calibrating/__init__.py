"""Making and converting calibrations."""
