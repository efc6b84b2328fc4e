import os

import pytest

from tests.support import browser as browsers
from tests.support.lab import Lab


# Playwright keeps an event loop running in this thread, which must not outlast the test and meet `asyncio.run`.
@pytest.fixture
def browser():
    if not browsers.find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(browsers.NO_CHROMIUM)
    with browsers.chromium() as started:
        yield started


@pytest.fixture
def lab(browser, tmp_path):
    """JupyterLab over the test's own folder."""
    with Lab(browser, tmp_path) as started:
        yield started


@pytest.fixture
def open_static(browser):
    return lambda path, **options: browsers.open_static(browser, path, **options)
