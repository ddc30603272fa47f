"""From scenarios, shards or a recording to a verdict and its reports."""
