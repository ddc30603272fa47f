"""Processor time of a stream's report against its run, and of a video: `python -m benchmarks.reports`."""

import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import psutil

from eyeshine.hardware.support.documents import Document
from eyeshine.scenarios.cases.scenario import Scenario
from eyeshine.scenarios.report.exhibits import Exhibit, ExhibitKeeper
from eyeshine.scenarios.report.video import open_video
from eyeshine.scenarios.report.writing import write_reports
from eyeshine.scenarios.running.isolation import use_one_thread
from eyeshine.scenarios.running.runner import Options, judged, run_cases
from eyeshine.scenarios.running.shots import shoot
from eyeshine.scenarios.running.workers import Workers

CAPTURES, PICTURES = 60, 300


def time_report(out: Path) -> None:
    """The pictures that are drawn during the run count toward the report."""
    data = Scenario.load("stream").document.data
    stream = {"count": 1, "sequence": {"captures": CAPTURES, "interval_s": 0.2}}
    scenario, exhibits, drawing_s = (
        Scenario(Document("stream", data | stream), "stream"),
        ExhibitKeeper.exhibits,
        0.0,
    )

    def timed(keeper: ExhibitKeeper) -> dict[str, Exhibit]:
        nonlocal drawing_s
        began_s, drawn = time.process_time(), exhibits(keeper)
        drawing_s += time.process_time() - began_s
        return drawn

    next(Options().play(case := scenario.case(0), case.world()))  # loads the models
    with Workers() as workers, patch.object(ExhibitKeeper, "exhibits", timed):
        began_s = time.process_time()
        outcome = judged(scenario, Options(), list(run_cases(scenario, Options(), [0], workers, True)))
        ran_s = time.process_time()
        write_reports([outcome], out, workers)
    run_s, report_s = ran_s - began_s - drawing_s, time.process_time() - ran_s + drawing_s
    print(f"{CAPTURES} captures: the run takes {run_s:.1f} s and its report {report_s:.1f} s")


def time_video(out: Path) -> None:
    """Two captures take turns, so that every picture differs from the last."""
    captures = [shoot(yaw_deg=yaw_deg).capture for yaw_deg in (0, 20)]
    with open_video(out / "video.mp4", "found", False, print) as video:
        began_s = time.process_time()
        for number in range(1, PICTURES + 1):
            video.add(captures[number % 2], {}, f"Capture {number}", [])
            if number % (PICTURES // 3) == 0:
                each_ms = 1000 * (time.process_time() - began_s) / number
                memory_mb = psutil.Process().memory_info().rss / 2**20
                print(f"{number} pictures: {each_ms:.0f} ms each, {memory_mb:.0f} MB in use")


if __name__ == "__main__":
    use_one_thread()
    with tempfile.TemporaryDirectory() as folder:
        time_report(Path(folder))
        time_video(Path(folder))
