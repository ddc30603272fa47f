"""`make accuracy`: pose on rigs that nobody designed, so that no preset is all that the pipeline can do."""

from benchmarks.random_rigs import measure


def test_a_hundred_random_rigs(record_property):
    metrics = measure(rigs=100, seed=1)
    record_property("fused", metrics)
    assert metrics["registered_rate"] >= 0.97
    assert metrics["wrong_rate"] <= 0.005
    assert metrics["pose_mae_deg"] <= 1.6
    assert 0.9 <= metrics["interval_coverage"] <= 0.99
