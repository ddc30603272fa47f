"""The page in headless Chromium."""

import re
import shutil
import socket
import subprocess
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

FLAGS = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--enable-unsafe-swiftshader",
]
PATIENCE_MS = 180_000


@pytest.fixture
def page(needs):
    needs(shutil.which("chromium"), "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 1100, "height": 800})
        page.set_default_timeout(PATIENCE_MS)
        page.outside = []
        # What is not this page's own is noted, and never leaves the browser.
        page.route(
            lambda url: urlsplit(url).hostname not in ("127.0.0.1", None),
            lambda route: (page.outside.append(route.request.url), route.abort()),
        )
        yield page
        browser.close()


def test_a_reports_case_is_opened_changed_and_saved(eyeshine, started, page, tmp_path):
    (tmp_path / "two.yaml").write_text(
        "count: 1\nsubjects: [{yaw_deg: {sweep: [-10, 24]}}]\nlimits: {ok_rate: {min: 1}}"
    )
    eyeshine("validate", tmp_path / "two.yaml", "--out", tmp_path / "report", "--jobs", 1)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = started("explore", tmp_path / "report", "--case", 1, "--port", port, stdout=subprocess.PIPE)
    url = next(re.search(r"http://[\d.:]+\d", line)[0] for line in server.stdout if line.startswith("Open"))
    assert url.startswith("http://127.0.0.1:")
    page.goto(url)
    errors = page.locator("#errors")
    expect(errors).to_contain_text("True yaw 24°", timeout=PATIENCE_MS)
    assert (page.locator("#pictures img").count(), page.locator("canvas").count() > 0) == (10, True)

    yaw = (
        page.get_by_text("Yaw °", exact=True)
        .locator("xpath=ancestor::div[.//input][1]")
        .locator("input:visible")
        .last
    )
    yaw.fill("-33")
    expect(errors).to_contain_text("True yaw -33°", timeout=PATIENCE_MS)
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as a scenario").click()
    download.value.save_as(tmp_path / "saved.yaml")
    metrics = eyeshine("validate", tmp_path / "saved.yaml", "--out", tmp_path / "again", "--json").lines[0][
        "metrics"
    ]
    assert f"and {metrics['position_error_mm']:.1f} mm" in errors.inner_text()
    assert page.outside == []
