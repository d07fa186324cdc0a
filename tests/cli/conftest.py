import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import sync_playwright

from tests.conftest import missing

PHONE_PX = 390


@pytest.fixture
def cli(tmp_path):
    """Run the command in an empty folder. It must end with `status`, and never in a traceback."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "skyshrike", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
        assert "Traceback" not in done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or missing("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )


@pytest.fixture
def show(browser):
    """Open a page, which must fit the width, hold no script and ask for nothing but itself."""
    page, requests, complaints = browser.new_page(offline=True), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))  # of what was refused

    def opened(path, width=PHONE_PX):
        requests.clear()
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(path.as_uri())
        assert (requests, complaints) == ([path.as_uri()], [])
        assert page.locator("script, img, link, iframe, [href]:not([href^='#'])").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield opened
    page.close()
