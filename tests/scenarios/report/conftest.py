import shutil

import pytest
from playwright.sync_api import sync_playwright

FLAGS = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def phone(needs):
    """A page of headless Chromium, 390 px wide. `complaints` has its errors and its requests for anything outside."""
    needs(shutil.which("chromium"), "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = browser.new_page(viewport={"width": 390, "height": 844})
        page.set_default_timeout(180_000)
        page.complaints = []
        page.on("pageerror", page.complaints.append)
        page.on("console", lambda message: message.type == "error" and page.complaints.append(message.text))
        page.route("http*://**", lambda route: (page.complaints.append(route.request.url), route.abort()))
        yield page
        browser.close()
