"""Playing captures through a pipeline: their sources, the pipeline under test, workers and the journal."""
