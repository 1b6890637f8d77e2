"""Chromium, a page that fails its test on any error, and the built book behind a local server."""

import os
import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import sync_playwright

from tools import COURSE, SITE, chromium

SUB_PATH = "/some/course"


def unavailable(reason):
    """Skip on a reader's machine; fail in CI, where everything must be there."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


class SubPathHandler(SimpleHTTPRequestHandler):
    """Serves below SUB_PATH alone, so that a link from the server's root is a 404."""

    def do_GET(self):
        if self.path.startswith(f"{SUB_PATH}/"):
            self.path = self.path.removeprefix(SUB_PATH)
            super().do_GET()
        else:
            self.send_error(204 if self.path == "/favicon.ico" else 404)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium. Playwright holds the thread's event loop, so it ends with the module."""
    if not chromium.find():
        unavailable(chromium.MISSING)
    with sync_playwright() as playwright, chromium.launch(playwright) as browser:
        yield browser


@pytest.fixture
def new_page(browser):
    """`new_page(**options)` opens a page with Playwright's context options, such as has_touch.

    Console errors, failed requests and outside requests gather in `page.problems`. The test
    fails if any is left there at its end.
    """
    pages = []

    def open_page(**options):
        page = browser.new_page(**options)
        page.problems = chromium.watch(page)
        pages.append(page)
        return page

    yield open_page
    problems = [problem for page in pages for problem in page.problems]
    for page in pages:
        page.close()
    assert problems == []


@pytest.fixture
def page(new_page):
    return new_page(viewport={"width": 1280, "height": 900})


@pytest.fixture(scope="session")
def serve():
    """`serve(folder)` is the folder's address on a local server, under a sub-path."""
    with ExitStack() as stack:

        def start(folder):
            handler = partial(SubPathHandler, directory=folder)
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
            threading.Thread(target=server.serve_forever, daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}{SUB_PATH}"

        yield start


@pytest.fixture(scope="session")
def site_folder():
    if not (SITE / "index.html").exists():
        unavailable("the book is not built: run `python run.py book`")
    return SITE


@pytest.fixture(scope="session")
def site(serve, site_folder):
    """The built book's address: a page is at f"{site}/book/04-regression.html"."""
    return serve(site_folder)


@pytest.fixture(scope="session")
def course_folder():
    if not COURSE.exists():
        unavailable("the course is not built: run `python run.py course`")
    return COURSE
