"""Scenarios with the rig and the limits that a command line gives in place of their own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from eyeshine.hardware.rig.reading import read_rig
from eyeshine.hardware.support.errors import InputError
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.running.limits_file import read_limits_file, stated_limits
from eyeshine.scenarios.scoring.studies.study import check_split_names
from eyeshine.scenarios.scoring.verdicts import check_limits

_NEED_AN_EVENT = {"event_detected_rate", "event_latency_s", "event_latency_max_s"}


def with_replacements(scenarios: Sequence[Scenario], rig: Path | None, limits: str | None) -> list[Scenario]:
    """The results then hold the rig's keys and not its path, so they stay true when its file is edited."""
    if rig:
        keys = read_rig(rig)
        scenarios = [each.on_rig(keys) for each in scenarios]
    if limits:
        source = read_limits_file(limits)
        if not any(each.recognition for each in scenarios):
            check_limits(source)
        scenarios = [_held_to(each, source) for each in scenarios]
    for each in scenarios:
        each.replaced = {key: str(given) for key, given in (("rig", rig), ("limits", limits)) if given}
    return list(scenarios)


def _held_to(scenario: Scenario, source: Scenario) -> Scenario:
    """One file serves scenarios with events and without, so the latter are spared what needs one."""

    def measurable(limits: dict[str, Any] | None) -> dict[str, Any] | None:
        spared = () if scenario.expects_warnings else _NEED_AN_EVENT
        return limits and {metric: bounds for metric, bounds in limits.items() if metric not in spared}

    stated = stated_limits(source)
    data = scenario.document.data | {
        "limits": measurable(stated.get("limits")),
        "method_limits": {name: measurable(own) for name, own in stated.get("method_limits", {}).items()},
    }
    held = Scenario(replace(scenario.document, data=data, content=None), scenario.reference, scenario.seed)
    try:
        for method in ("fused", "paper"):
            if source.limits_for(method) and not held.limits_for(method):
                raise InputError(f"{scenario.reference}: no step expects a warning, and each limit needs one")
            check_split_names(held, held.limits_for(method))
        check_limits(held)
    except InputError as error:
        raise InputError(f"--limits {source.reference}: does not suit {error}") from error
    return held
