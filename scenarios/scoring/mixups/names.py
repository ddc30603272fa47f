"""Warnings and zones that the truth and a pipeline seem to spell differently."""

import re
from collections.abc import Iterator

from eyeshine.scenarios.scoring.scores import Scores


def name_hints(scores: Scores) -> Iterator[str]:
    called_for = {each.warning for capture in scores.captures for each in capture.open_events or ()}
    raised = {name for capture in scores.captures for name in capture.all_states}
    true_zones = {each.true_zone for each in scores.attentions if each.true_zone}
    zones = {each.zone for each in scores.attentions if each.zone}
    for noun, true, given in (("warning", called_for, raised), ("zone", true_zones, zones)):
        strays = {_plain(name): name for name in sorted(given - true)}
        for name in sorted(true - given):
            if other := strays.get(_plain(name)):
                yield (
                    f"The truth has the {noun} {name!a}, and the pipeline gives {other!a}. "
                    "Names must match exactly."
                )


def _plain(name: str) -> str:
    """The same for `distracted` and `Distraction`, but not for `driver_mirror` and `driver_window`."""
    return re.sub(r"[\W_]|(ed|ion|ing|s)$", "", name.casefold())
