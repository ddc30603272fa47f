"""The harness: scenarios, the runner, metrics and reports. It alone sees both the twin and the pipeline."""
