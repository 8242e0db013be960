import os
import shutil
import threading
from urllib.parse import urlsplit

import pytest

from evolve.web.server import Dashboard


@pytest.fixture
def dashboard():
    """Starts one on a free port of loopback."""

    def start(database):
        board = Dashboard(database, "127.0.0.1", 0)
        started.append((board, threading.Thread(target=board.serve, daemon=True)))
        started[-1][1].start()
        return board

    started = []
    yield start
    for board, thread in started:
        board.server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        if os.environ.get("CI"):
            pytest.fail("CI needs Chromium")
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A tab that must end with no error on its console, no dialog and no outside request."""
    faults = []

    def note_request(request):
        url = urlsplit(request.url)
        is_ours = url.hostname == "127.0.0.1" and url.path.startswith("/api/")
        if not (is_ours or url.scheme == "data" or request.is_navigation_request()):
            faults.append(request.url)

    with browser.new_context() as context:
        page = context.new_page()
        page.set_default_timeout(60_000)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("request", note_request)
        yield page
    assert faults == []
