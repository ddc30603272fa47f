"""Scores a pipeline on a recording, and writes the reports. Unless asked to, they show no real person."""

from collections.abc import Sequence
from pathlib import Path

from eyeshine.scenarios.report.commands import recording_command
from eyeshine.scenarios.report.outputs import reporting_in
from eyeshine.scenarios.report.page import write_reports
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.outcome import Outcome
from eyeshine.scenarios.running.recording_runner import RecordingTest, run_recording
from eyeshine.scenarios.scoring.studies.study import checked_by
from eyeshine.scenarios.tools.validating.illustrating import illustrated_recording


def validate_recording(
    test: RecordingTest, out: Path, options: Options, by: Sequence[str] = (), pictures: bool = False
) -> Outcome:
    checked_by(by, [None])
    with reporting_in(out):
        outcome, moments = run_recording(test, options, by, recording_command(test, options))
        is_rendered = bool(outcome.recording and outcome.recording.is_rendered)
        run = illustrated_recording(outcome, test.recording, moments, pictures or is_rendered)
        write_reports([run], out, is_private=pictures and not is_rendered)
    return outcome
