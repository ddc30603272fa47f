import pytest

from benchmarks.tracking import filtered_and_not


@pytest.mark.parametrize("rig", ["one NIR", "paper"])
def test_the_filter_halves_the_jitter_of_a_still_head(rig):
    single, filtered = filtered_and_not(rig, "still", count=3, captures=30).values()
    assert filtered["jitter_deg"] <= min(0.15, single["jitter_deg"] / 2)
    assert filtered["pose_mae_deg"] <= 1.1 * single["pose_mae_deg"]  # three faces leave it that uncertain
    assert filtered["ok_rate"] >= single["ok_rate"] and filtered["interval_coverage"] >= 0.9


def test_the_filter_keeps_up_with_a_fast_turn():
    single, filtered = filtered_and_not("one NIR", "120°/s", count=1).values()
    assert abs(filtered["lag_ms"]) < 33 and filtered["dropout_rate"] == 0
    assert filtered["pose_mae_deg"] <= 1.1 * single["pose_mae_deg"]
