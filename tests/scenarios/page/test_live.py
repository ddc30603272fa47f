"""`run --view`."""

import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from itertools import islice
from pathlib import Path

import psutil
from playwright.sync_api import expect

from eyeshine.scenarios.running.choosing import pipeline_named
from eyeshine.scenarios.running.sources import Source
from eyeshine.scenarios.tools.page.live.view import LiveView
from eyeshine.scenarios.tools.streaming.registering import run
from tests.stand_ins.browser import chromium, laptop_page

ROOT = Path(__file__).parents[3]
RECORDING = ROOT / "tests/stored/v1/recording"
# Every process that finds this on its path, the page's too, is unable to import the twin.
NO_TWIN = "import sys; sys.modules['eyeshine.twin'] = None"


def test_a_stalled_or_dead_page_holds_up_no_capture():
    view, seen = LiveView("fused", 0, is_private=True), []
    try:
        view.process.send_signal(signal.SIGSTOP)
        source = Source("replay", recording=RECORDING)
        with closing(
            run(source, pipeline_named("fused"), watchers=[lambda *both: seen.append(both)])
        ) as results:
            list(islice(results, 1))
        for _ in range(100):  # far more than a pipe holds
            view.show(*seen[0])
        assert psutil.Process(view.process.pid).status() == psutil.STATUS_STOPPED
        view.process.kill()
        view.process.wait()
        view.show(*seen[0])
    finally:
        view.close(0)


def test_a_real_rig_is_shown_without_the_twin_and_can_be_paused(needs, started, tmp_path, monkeypatch):
    needs(shutil.which("chromium"), "chromium")
    (tmp_path / "sitecustomize.py").write_text(NO_TWIN)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    arguments = ("run", "--backend", "real", "--rig", "examples/own-camera.yaml", "--view")
    process = started(*arguments, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    url = re.search(r"http://127\.0\.0\.1:\d+/[\w-]{20,}/", process.stderr.readline())[0]
    with chromium() as browser, laptop_page(browser) as page:
        page.goto(url)
        expect(page.locator("#status")).to_contain_text("Live, capture")
        expect(page.locator("#verdict")).to_contain_text("Not judged")
        expect(page.locator("#timeline")).to_contain_text(re.compile(r", [\d.]+ ms"))
        page.get_by_role("button", name="Pause").click()
        expect(page.locator("#status")).to_contain_text("Paused")
        paused = page.locator("#capture").input_value()
        page.get_by_role("button", name="Play").click()
        expect(page.locator("#capture")).not_to_have_value(paused)
        (viewer,) = psutil.Process(process.pid).children()
        process.terminate()
        expect(page.locator("#status")).to_contain_text("The run has ended")
    assert (process.wait(120), process.stderr.read(), viewer.is_running()) == (143, "", False)


def test_a_run_that_nobody_watches_ends_by_itself_with_the_same_results(eyeshine, monkeypatch):
    monkeypatch.setattr(sys, "__stdin__", None)  # as without a terminal
    arguments = ("run", "--backend", "replay", "--recording", RECORDING, "--json")
    plain, viewed = eyeshine(*arguments), eyeshine(*arguments, "--view")
    assert viewed.status == 0 and [each["faces"] for each in viewed.lines] == [
        each["faces"] for each in plain.lines
    ]
