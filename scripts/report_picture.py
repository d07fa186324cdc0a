"""Take the picture of the demo's report, with Chromium: python -m scripts.report_picture"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

PICTURE = Path(__file__).parents[1] / "docs/images/report.png"
WIDTH = 1000
LAST_SECTION = "#plans"


def screenshot(report: Path) -> bytes:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": WIDTH, "height": WIDTH})
        page.goto(report.as_uri())
        box = page.locator(LAST_SECTION).bounding_box()
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": box["y"] + box["height"] + 12}
        return page.screenshot(full_page=True, clip=clip)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "skyshrike", "demo"], cwd=folder, check=True)
        PICTURE.write_bytes(screenshot(Path(folder) / "skyshrike-demo/report.html"))
