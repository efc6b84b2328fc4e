import os
from pathlib import Path

import pytest

from tests.support import browser as browsers
from tests.support.lab import Lab


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.browser)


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
