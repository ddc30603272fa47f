"""The commands that a report gives, which work from any folder."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from eyeshine.scenarios.cases.scenario import Scenario, built_in_names
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.recording_runner import RecordingTest


def replay_command(stored: dict[str, Any], options: Options, case: int) -> str:
    """With the paths as they were given."""
    words = ["eyeshine", "validate", stored["reference"], "--case", str(case), *options.as_arguments()]
    for key in ("rig", "limits"):
        words += [f"--{key}", str(given)] if (given := stored.get("replaced", {}).get(key)) else []
    if options.yardstick and stored["data"].get("recognition"):  # it then looks for more
        words += ["--yardstick"]
    if stored["seed"] != stored["data"].get("seed", 0):
        words += ["--seed", str(stored["seed"])]
    return shlex.join([*words, "--out", f"out/case-{case}"])


def replay_from_anywhere(scenario: Scenario, options: Options, case: int) -> str:
    replaced = {  # what is no file is the name of a preset or of a built-in scenario
        key: str(Path(given).absolute()) if Path(given).is_file() else given
        for key, given in scenario.replaced.items()
    }
    stored = scenario.as_json() | {"reference": absolute_reference(scenario.reference), "replaced": replaced}
    return from_anywhere(replay_command(stored, with_absolute_paths(options), case), options)


def explore_from_anywhere(out: Path, scenario: Scenario, options: Options, case: int) -> str:
    words = ["eyeshine", "explore", str(out.absolute()), f"--scenario={scenario.name}", "--case", str(case)]
    command = shlex.join(words + ([] if options.pipeline.method else options.pipeline.arguments))
    # The results hold these paths as they were given.
    named = [*scenario.files, *filter(None, [options.calibration])]
    return from_anywhere(command, options) if all(map(Path.is_absolute, named)) else _in_this_folder(command)


def from_anywhere(command: str, options: Options) -> str:
    """A user's pipeline is imported from the working folder, and may read its files there."""
    return command if options.pipeline.method or options.results else _in_this_folder(command)


def _in_this_folder(command: str) -> str:
    return f"(cd {shlex.quote(str(Path.cwd()))} && {command})"


def absolute_reference(reference: str) -> str:
    is_built_in = reference.lower() in built_in_names() and not Path(reference).is_file()
    return reference if is_built_in else str(Path(reference).absolute())


def with_absolute_paths(options: Options) -> Options:
    calibration, results = (path and path.absolute() for path in (options.calibration, options.results))
    return replace(options, calibration=calibration, results=results)


def recording_command(test: RecordingTest, options: Options) -> str:
    words = ["eyeshine", "validate", "--recording", str(test.recording.absolute())]
    words += with_absolute_paths(options).as_arguments()
    for option, value in (
        ("--truth", test.truth and test.truth.absolute()),
        ("--events", test.events and test.events.absolute()),
        ("--truth-offset-s", test.truth_offset_s),
        ("--limits", test.limits and absolute_reference(test.limits)),
    ):
        words += [option, str(value)] if value else []
    words += ["--align"] if test.align else []
    return from_anywhere(shlex.join([*words, "--out", "out/again"]), options)
