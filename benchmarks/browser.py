"""Headless Chromium, for the report's tests, its benchmark and the README's pictures."""

import shutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-background-networking"]
        )
        try:
            yield browser
        finally:
            browser.close()


if __name__ == "__main__":
    # The seconds from opening a report until a click has shown a pair.
    with chromium() as running:
        page = running.new_page()
        start = time.perf_counter()
        page.goto(Path(sys.argv[1]).as_uri())
        page.click("#summary .row")
        page.wait_for_selector("dialog td")
        print(time.perf_counter() - start)
