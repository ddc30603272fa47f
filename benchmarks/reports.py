"""Processor time of a stream's report against its run, and of a video: `python -m benchmarks.reports`."""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import psutil

from eyeshine.hardware.support.threads import one_thread
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.report.exhibits import Exhibit, exhibit_of
from eyeshine.scenarios.report.page import write_reports
from eyeshine.scenarios.report.video import open_video
from eyeshine.scenarios.running.options import Options
from eyeshine.scenarios.running.runner import Run, run_scenario
from eyeshine.scenarios.running.shots import shoot
from eyeshine.scenarios.running.workers import Workers
from eyeshine.scenarios.scoring.findings import Finding
from eyeshine.scenarios.scoring.moment import Moment
from eyeshine.scenarios.tools.validating import illustrating

CAPTURES, PICTURES = 60, 300


def time_report(out: Path) -> None:
    """The pictures that are drawn during the run count toward the report."""
    data = Scenario.load("stream").document.data
    stream = {"count": 1, "sequence": {"captures": CAPTURES, "interval_s": 0.2}}
    scenario, drawing_s = Scenario.of(data | stream), 0.0

    def timed(finding: Finding, moment: Moment) -> Exhibit:
        nonlocal drawing_s
        began_s, drawn = time.process_time(), exhibit_of(finding, moment)
        drawing_s += time.process_time() - began_s
        return drawn

    run_scenario({"count": 1})  # loads the models
    with Workers() as workers:
        began_s = time.process_time()
        with patch.object(illustrating, "exhibit_of", timed):
            result = illustrating.run_and_keep(Run(scenario, Options()), 1, 0)
        outcome, ran_s = Run(scenario, Options()).judged([result]), time.process_time()
        write_reports([illustrating.illustrated(outcome, [result], workers)], out)
    run_s, report_s = ran_s - began_s - drawing_s, time.process_time() - ran_s + drawing_s
    print(f"{CAPTURES} captures: the run takes {run_s:.1f} s and its report {report_s:.1f} s")


def time_video(out: Path) -> None:
    """Two captures take turns, so that every picture differs from the last."""
    captures = [shoot(yaw_deg=yaw_deg).capture for yaw_deg in (0, 20)]
    with open_video(out / "video.mp4", "found", False, print) as video:
        began_s = time.process_time()
        for number in range(1, PICTURES + 1):
            video.add(captures[number % 2], [], f"Capture {number}", [])
            if number % (PICTURES // 3) == 0:
                each_ms = 1000 * (time.process_time() - began_s) / number
                memory_mb = psutil.Process().memory_info().rss / 2**20
                print(f"{number} pictures: {each_ms:.0f} ms each, {memory_mb:.0f} MB in use")


if __name__ == "__main__":
    with one_thread, tempfile.TemporaryDirectory() as folder:
        time_report(Path(folder))
        time_video(Path(folder))
