"""A real headless Chromium for the tests of the monitor and the report."""

import shutil
from contextlib import contextmanager

import pytest

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs chromium on the PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS, timeout=120_000)


@contextmanager
def opened(browser, url, size=(1366, 768), own=None):
    """Give a page. It fails the test if a script fails, or anything loads from elsewhere."""
    page = browser.new_page(viewport={"width": size[0], "height": size[1]})
    page.set_default_timeout(90_000)
    errors, fetched = [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: fetched.append(request.url))
    page.add_init_script(
        """document.addEventListener("drawn", ({ detail }) => {
            window.frame = { ...detail, scene: detail.scene ?? window.frame?.scene };
        })"""
    )
    try:
        page.goto(url)
        yield page
    finally:
        page.close()
    assert not errors
    assert all(address.startswith((own or url, "data:", "blob:")) for address in fetched)
