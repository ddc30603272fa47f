"""Which way each metric gets worse. It is read from the words of its name, so a new metric needs no entry."""

from collections.abc import Iterable, Mapping
from typing import Any

_IDEALS = {"gain": 1.0, "lag": 0.0, "bias": 0.0}
_STATED_COVERAGE = 0.95
_BAD = {
    *("error", "mae", "geodesic", "disagreement", "jitter", "recovery", "dropout", "dropouts", "switch"),
    *("wrong", "false", "stray", "glare", "failure", "device", "off", "hidden", "missed", "misidentified"),
    *("stranger", "picture", "irradiance", "turn"),
}
_GOOD = {
    *("registered", "ok", "found", "given", "two", "fault", "contrast", "snr"),
    *("enrolled", "usable", "verified", "rank1", "client", "scored"),
}


def worse_sign(metric: str, before: float, after: float, limits: Iterable[Mapping[str, Any]] = ()) -> int:
    """1 if more is worse between these two values, -1 if less is, and 0 if neither.

    Where the name does not tell, the limits do, if they are all on one side.
    """
    words, middle = set(metric.split("_")), (before + after) / 2
    if "coverage" in words:  # an interval that is too wide misleads nobody
        return -1 if middle < _STATED_COVERAGE else 0
    if words & _BAD:
        return 1
    for word in words & _IDEALS.keys():
        return 1 if middle > _IDEALS[word] else -1
    if words & _GOOD:
        return -1
    ends = {end for each in limits if each.get("metric") == metric for end in ("min", "max") if end in each}
    return ("max" in ends) - ("min" in ends)
