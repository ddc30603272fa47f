"""What the twin and the pipeline both speak of: landmarks, regions, gaze and the truth."""
