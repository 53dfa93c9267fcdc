"""A real browser, which reaches nothing but loopback."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.needs import program

_NO_NAMES = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@contextmanager
def browser_page():
    """Fails at the end if a page raised an error, opened a dialog, or could not load something."""
    chromium, troubles = program("chromium"), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=[_NO_NAMES]).new_page()
        page.on("pageerror", lambda error: troubles.append(error.message))
        page.on("console", lambda line: line.type == "error" and troubles.append(line.text))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        yield page
    assert not troubles
