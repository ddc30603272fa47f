"""How long after a change the explorer's page shows the frames, and then the verdict.

It needs Chromium and the extra `dev`. On a busy machine only the processor time means anything. That is the
sum over the server and every process of the browser, and so is more than two idle cores take.
"""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache

import numpy as np
import psutil
from playwright.sync_api import Page

from eyeshine.scenarios.running.isolation import Isolation
from eyeshine.scenarios.tools.page.explorer.service import Explorer
from eyeshine.scenarios.tools.page.explorer.starts import starts_in
from eyeshine.scenarios.tools.page.server import PageServer
from tests.stand_ins.browser import chromium, laptop_page, settled

SCENARIOS, CASES = ("nominal", "motion"), 10
BROWSER = "chrom"  # in the names of its processes, and not in that of Playwright's


@cache
def browser_processes(scenario: str) -> list[psutil.Process]:
    """Those of a scenario's page."""
    return [each for each in psutil.Process().children(recursive=True) if BROWSER in each.name()]


def now_s(scenario: str) -> np.ndarray:
    """By the clock, and in processor time."""
    used_s = time.process_time()
    for process in browser_processes(scenario):
        with suppress(psutil.NoSuchProcess):
            used_s += sum(process.cpu_times()[:2])
    return np.array([time.perf_counter(), used_s])


def change_times_s(page: Page, scenario: str) -> np.ndarray:
    """For each case: until the frames and until the verdict, each by the clock and in processor time."""
    stepped_s: list[np.ndarray] = []

    def noted(route: Callable[[bytes], object]) -> Callable[[bytes], object]:
        def answer(question: bytes) -> object:
            stepped_s.append(now_s(scenario))  # the page asks for a step once it has drawn the frames
            return route(question)

        return answer

    explorer, rows = Explorer(starts_in(scenario, None, None), 0, 0, Isolation()), []
    threading.Thread(target=explorer.serve, daemon=True).start()
    with closing(PageServer({**explorer.routes, "step": noted(explorer.routes["step"])}, 0)) as server:
        page.goto(server.url)
        page.get_by_label("Compare").uncheck()
        for case in range(CASES):
            page.locator("#case").fill(str(case))
            settled(page)
            yaw = page.locator("[id='subjects.0.yaw_deg']")
            changed_deg = round(float(yaw.input_value())) + 2
            stepped_s.clear()
            start_s = now_s(scenario)
            yaw.fill(str(changed_deg))
            settled(page)
            rows.append([stepped_s[0] - start_s, now_s(scenario) - start_s])
    explorer.stop()
    return np.array(rows)


def main() -> None:
    with chromium() as browser, laptop_page(browser) as page:
        for scenario in SCENARIOS:
            times_s = change_times_s(page, scenario)
            for what, (clock_s, used_s) in zip(
                ("frames", "verdict"), times_s.transpose(1, 2, 0), strict=True
            ):
                print(
                    f"{scenario}, {what}: median {np.median(clock_s):.2f} s, at most {clock_s.max():.2f} s; "
                    f"in processor time {np.median(used_s):.2f} s, at most {used_s.max():.2f} s"
                )


if __name__ == "__main__":
    main()
