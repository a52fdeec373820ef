"""Debian's Chromium under Playwright, and a watch on all that a page logs and fetches."""

import shutil
from contextlib import contextmanager

import pytest
from conftest import KEYS
from playwright.sync_api import expect, sync_playwright

PATIENCE = 60_000  # milliseconds
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--mute-audio",
]


@contextmanager
def chromium():
    program = shutil.which("chromium") or pytest.skip("chromium is not installed")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@contextmanager
def watched_page(browser, url, *, signed_in=True):
    """Fails if the page throws, logs an error, opens an alert, or asks another server for anything."""
    faults = []

    def logged(message):
        # Chromium logs each refusal by the API, which the page is meant to show.
        refusal = "status of 4" in message.text and "/v1/" in message.location["url"]
        if message.type == "error" and not refusal:
            faults.append(message.text)

    def asked(dialog):
        if dialog.type != "confirm":
            faults.append(dialog.message)
        dialog.accept()

    def fetched(request):
        if not request.url.removeprefix("blob:").startswith(f"{url}/"):
            faults.append(request.url)

    with browser.new_context(base_url=url, viewport={"width": 1280, "height": 800}) as context:
        if signed_in:
            assert context.request.post("/v1/session", data={"key": KEYS[url]}).ok
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.on("console", logged)
        page.on("dialog", asked)
        page.on("request", fetched)
        page.on("pageerror", lambda error: faults.append(error))
        yield page
    assert faults == []
