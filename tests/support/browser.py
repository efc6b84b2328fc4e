"""Chromium for tests and screenshots, and static pages opened in it."""

import os
import shutil
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

# Generous, because a wait ends as soon as its condition holds and CI machines are busy.
PATIENCE_MS = 180_000
THEMES = ("light", "dark")
NO_CHROMIUM = "No Chromium found. Install it, or set EVALKIT_CHROMIUM to the program's path."

_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_JUPYTER = Path(sys.prefix, "share", "jupyter")


def find_chromium():
    return os.environ.get("EVALKIT_CHROMIUM") or next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE_MS / 3)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_FLAGS, timeout=PATIENCE_MS)
        try:
            yield browser
        finally:
            browser.close()


@dataclass
class StaticPage:
    page: Page
    requests: list[str]
    """Every address the page asked for besides its own. None of them is fetched."""


def open_static(browser, path, *, width=1100, theme="light", javascript=False):
    """Open an HTML file as a recipient with no network would."""
    address = Path(path).resolve().as_uri()
    context = browser.new_context(
        java_script_enabled=javascript, color_scheme=theme, viewport={"width": width, "height": 900}
    )
    context.set_default_timeout(PATIENCE_MS)
    opened = StaticPage(context.new_page(), [])

    def only_the_page(route):
        if route.request.url == address:
            route.continue_()
        else:
            opened.requests.append(route.request.url)
            route.abort()

    context.route("**/*", only_the_page)
    opened.page.goto(address)
    return opened


def screenshot_html(html, stem, *, width=1000, themes=THEMES, browser=None):
    """Write `<stem>-light.png` and `<stem>-dark.png` of a cell's HTML output, without starting JupyterLab."""
    if browser is None:
        with chromium() as started:
            return screenshot_html(html, stem, width=width, themes=themes, browser=started)
    page = browser.new_page(viewport={"width": width, "height": 100})
    page.route("**/*", lambda route: route.abort())
    paths = [Path(f"{stem}-{theme}.png") for theme in themes]
    for theme, path in zip(themes, paths, strict=True):
        page.set_content(_as_cell_output(html, theme), timeout=PATIENCE_MS)
        page.screenshot(path=path, full_page=True, timeout=PATIENCE_MS)
    page.close()
    return paths


def _as_cell_output(html, theme):
    sheets = [
        _JUPYTER / "nbconvert/templates/lab/static/index.css",
        _JUPYTER / f"lab/themes/@jupyterlab/theme-{theme}-extension/index.css",
    ]
    styles = "".join(f"<style>{sheet.read_text(encoding='utf-8')}</style>" for sheet in sheets)
    return (
        f'<!doctype html><meta charset="utf-8">{styles}'
        f'<body class="jp-ThemedContainer" data-jp-theme-light="{str(theme == "light").lower()}" '
        'style="margin: 12px; background: var(--jp-layout-color0)">'
        f'<div class="jp-RenderedHTMLCommon jp-RenderedHTML jp-OutputArea-output">{html}</div>'
    )
