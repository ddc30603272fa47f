"""A stream of captures through a pipeline, with no truth."""
