"""A real browser, which reaches nothing but loopback."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.needs import program

_NO_NAMES = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"

# Drawing plots on a busy machine can take longer than the usual five seconds.
expect.set_options(timeout=60_000)


@contextmanager
def browser_page(expected=None):
    """Fails at the end if a page raised an error, opened a dialog, or could not load something."""
    chromium, troubles = program("chromium"), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=[_NO_NAMES]).new_page()
        page.on("pageerror", lambda error: troubles.append(error.message))
        page.on("console", lambda line: line.type == "error" and troubles.append(line.text))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        yield page
    assert not [trouble for trouble in troubles if not (expected and expected in trouble)]


def fits_a_phone(page):
    """Whether it does without scrolling sideways, once its plots have shrunk."""
    page.set_viewport_size({"width": 360, "height": 740})
    return page.wait_for_function("() => document.documentElement.scrollWidth <= 360")
