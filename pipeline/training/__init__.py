"""Each model's `fit`. Needs torch, which running a pipeline does not."""
