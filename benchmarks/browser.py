"""Headless browsers, for the report's tests, its benchmark and the README's pictures."""

import shutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright


def on_path(*names):
    return next(filter(None, map(shutil.which, names)), None)


PROGRAMS = {
    "chromium": on_path("chromium", "chromium-browser", "google-chrome"),
    "firefox": on_path("firefox-esr", "firefox"),
}
# Playwright's profile already turns off Firefox's updates, health reports and safe browsing.
QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.dns.disabled": True,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}
LAUNCH_OPTIONS = {
    "chromium": {"args": ["--disable-background-networking"]},
    # This channel drives an ordinary Firefox, through WebDriver BiDi.
    "firefox": {"channel": "moz-firefox", "firefox_user_prefs": QUIET_FIREFOX},
}


@contextmanager
def launched(name="chromium"):
    with sync_playwright() as playwright:
        browser = playwright[name].launch(executable_path=PROGRAMS[name], **LAUNCH_OPTIONS[name])
        try:
            yield browser
        finally:
            browser.close()


if __name__ == "__main__":
    # The seconds from opening a report until a click has shown a pair.
    with launched() as running:
        page = running.new_page()
        start = time.perf_counter()
        page.goto(Path(sys.argv[1]).as_uri())
        page.click("#summary .line")
        page.wait_for_selector(".grid td")
        print(time.perf_counter() - start)
