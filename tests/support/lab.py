"""Real JupyterLab on loopback, driven through Chromium.

In a test, use the `lab` fixture. In a script:

    with chromium() as browser, Lab(browser, folder) as lab:
        notebook = lab.notebook("import evalkit as ek", "ek.setup('tickets.yaml')").run_all()
        notebook.screenshots(1, "form")
"""

import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil

from tests.support.browser import PATIENCE_MS, THEMES

_HEIGHT = 1000
_PANEL = "window.jupyterapp.shell.currentWidget"
_KERNEL = f"{_PANEL}.sessionContext.session?.kernel"
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"autosave": False},
    # JupyterLab otherwise leaves cells that are out of sight off the page.
    "notebook-extension/tracker": {"windowingMode": "none", "scrollPastEnd": False},
    "cell-toolbar-extension/plugin": {"showToolbar": False},
}
_OPTIONS = [
    "--no-browser",
    "--ServerApp.ip=127.0.0.1",
    "--ServerApp.port=0",
    "--ServerApp.allow_root=True",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.extension_manager=readonly",
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
]


def wait_until(condition, what):
    """Poll for something outside the page, such as a file that the kernel writes. Returns what `condition` did."""
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}.")
        time.sleep(0.1)
    return found


def server_port(runtime_dir):
    for path in runtime_dir.glob("jpserver-*.json"):
        with suppress(ValueError):  # The file may be half written.
            return json.loads(path.read_bytes())["port"]
    return None


def stop_process(started):
    """End a process and those that it started, such as a server's kernels."""
    if started.poll() is None:
        parent = psutil.Process(started.pid)
        for process in [parent, *parent.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    started.wait()


class Lab:
    """A JupyterLab server over `folder`, which shares no settings with the user's own. Kernels inherit `env`.

    `program` is the module that serves, with its own arguments.
    """

    def __init__(self, browser, folder, env=None, program=("jupyterlab",)):
        self._program = program
        self.browser = browser
        self.folder = Path(folder)
        self._env = env or {}
        self._token = secrets.token_hex(16)
        self._contexts = []

    def __enter__(self):
        self._scratch = tempfile.TemporaryDirectory(prefix="lab-", ignore_cleanup_errors=True)
        home = Path(self._scratch.name)
        for plugin, values in _SETTINGS.items():
            path = home / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values), encoding="utf-8")
        env = os.environ | self._env | {"JUPYTER_TOKEN": self._token, "IPYTHONDIR": str(home / "ipython")}
        env |= {f"JUPYTER_{name.upper()}_DIR": str(home / name) for name in ("config", "data", "runtime")}
        self.folder.mkdir(parents=True, exist_ok=True)
        with (home / "log").open("wb") as log:
            command = [sys.executable, "-m", *self._program, *_OPTIONS]
            self._server = subprocess.Popen(command, cwd=self.folder, env=env, stdout=log, stderr=log)
        try:
            self.url = f"http://127.0.0.1:{wait_until(lambda: self._port(home), 'JupyterLab to start')}"
        except BaseException:
            self.__exit__()
            raise
        return self

    def _port(self, home):
        assert self._server.poll() is None, (home / "log").read_text(encoding="utf-8")
        return server_port(home / "runtime")

    def __exit__(self, *_):
        try:
            for context in self._contexts:
                context.close()
        finally:
            stop_process(self._server)
            self._scratch.cleanup()

    def notebook(self, *sources, name="test.ipynb"):
        """Write a notebook with these code cells and open it."""
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), self.folder / name)
        return self.open(name)

    def open(self, name, *, kernel=True):
        """Open a notebook in the folder. One that this server has not saved is untrusted."""
        context = self.browser.new_context(viewport={"width": 1280, "height": _HEIGHT})
        context.set_default_timeout(PATIENCE_MS)
        self._contexts.append(context)
        notebook = Notebook(self, context.new_page(), name)
        notebook.page.goto(f"{self.url}/lab/workspaces/w{len(self._contexts)}?token={self._token}")
        notebook.page.wait_for_function("window.jupyterapp !== undefined")
        notebook.page.evaluate(
            """async ([path, kernel]) => {
                const app = window.jupyterapp;
                await app.restored;
                app.shell.collapseLeft();
                const kernelPreference = kernel ? undefined : {shouldStart: false, canStart: false};
                const panel = await app.commands.execute("docmanager:open", {path, kernelPreference});
                await panel.context.ready;
                await panel.revealed;
                app.shell.activateById(panel.id);
            }""",
            [name, kernel],
        )
        notebook.page.wait_for_function(f"{_PANEL}?.context?.isReady")
        notebook.page.locator("#jupyterlab-splash").wait_for(state="detached")
        return notebook.wait_idle() if kernel else notebook


class Notebook:
    """An open notebook. Cells count from 0, Markdown included; -1 is the last."""

    def __init__(self, lab, page, name):
        self.lab = lab
        self.page = page
        self.name = name
        self.path = lab.folder / name

    def cell(self, index):
        return self.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden) .jp-Notebook .jp-Cell").nth(index)

    def output(self, index):
        """A Playwright locator. Widgets appear a moment after their cell ends, so assert with `expect`."""
        return self.cell(index).locator(".jp-Cell-outputArea")

    def command(self, name, **arguments):
        """Run a JupyterLab command to its end."""
        self.page.evaluate(
            "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }", [name, arguments]
        )
        return self

    def wait_idle(self):
        """Wait until the kernel has dealt with all that was sent to it, widgets' messages included."""
        self.page.wait_for_function(f"{_KERNEL}?.connectionStatus === 'connected'")
        self.page.evaluate(f"async () => {{ await {_KERNEL}.requestExecute({{code: '', silent: true}}).done }}")
        return self

    def run_all(self, *, allow_errors=False):
        return self._run("notebook:run-all-cells", allow_errors)

    def run(self, index, source=None, *, allow_errors=False):
        """Run one cell, after replacing its text if `source` is given."""
        self.page.evaluate(
            f"""([index, source]) => {{
                const notebook = {_PANEL}.content;
                notebook.deselectAll();
                notebook.activeCellIndex = index < 0 ? notebook.widgets.length + index : index;
                if (source !== null) notebook.activeCell.model.sharedModel.setSource(source);
            }}""",
            [index, source],
        )
        return self._run("notebook:run-cell", allow_errors)

    def start(self, index):
        """Start a cell and return at once, as for one that asks a question."""
        self.page.evaluate(
            f"""index => {{
                {_PANEL}.content.deselectAll();
                {_PANEL}.content.activeCellIndex = index;
                jupyterapp.commands.execute("notebook:run-cell").catch(() => {{}});
            }}""",
            index,
        )
        return self

    def add(self, source):
        """Add a code cell at the end."""
        self.page.evaluate(f"source => {{ {_PANEL}.model.sharedModel.addCell({{cell_type: 'code', source}}) }}", source)
        return self

    def cell_with(self, code):
        """The index of the first code cell that holds this text."""
        cells = self.page.evaluate(f"{_PANEL}.model.toJSON().cells")
        return next(at for at, cell in enumerate(cells) if cell["cell_type"] == "code" and code in cell["source"])

    def _run(self, command, allow_errors):
        # A failing cell rejects the command; its traceback says more than the rejection does.
        self.page.evaluate("name => { jupyterapp.commands.execute(name).catch(() => {}) }", command)
        self.page.wait_for_timeout(300)
        self.page.wait_for_function(
            f"{_PANEL}.content.widgets.every(cell => cell.model.executionState !== 'running')", timeout=3 * PATIENCE_MS
        )
        self.wait_idle()
        assert allow_errors or not self.errors(), "\n".join(self.errors())
        return self

    def errors(self):
        """The tracebacks now in the notebook."""
        cells = self.page.evaluate(f"{_PANEL}.model.toJSON().cells")
        outputs = [output for cell in cells for output in cell.get("outputs", [])]
        tracebacks = ["\n".join(output["traceback"]) for output in outputs if output["output_type"] == "error"]
        return [re.sub(r"\x1b\[[\d;]*m", "", traceback) for traceback in tracebacks]

    def restart(self):
        self.page.evaluate(f"async () => {{ await {_PANEL}.sessionContext.restartKernel() }}")
        return self.wait_idle()

    def save(self):
        """Save, and return the notebook as it is on disk."""
        self.page.evaluate(f"async () => {{ await {_PANEL}.context.save() }}")
        return nbformat.read(self.path, as_version=4)

    def reopen(self, *, trusted=False):
        """Save, stop the kernel and open the file without one: by default untrusted, as its recipient would."""
        saved = self.save()
        self.page.evaluate(f"async () => {{ await {_PANEL}.sessionContext.shutdown() }}")
        self.page.close()
        if not trusted:
            # Any change voids the signature that the server stored on saving.
            saved.metadata["received"] = secrets.token_hex(4)
            nbformat.write(saved, self.path)
        return self.lab.open(self.name, kernel=False)

    def theme(self, theme):
        """Switch to `light` or `dark`. The choice lasts for this server."""
        name = f"JupyterLab {theme.title()}"
        if self.page.locator("body").get_attribute("data-jp-theme-name") != name:
            self.command("apputils:change-theme", theme=name)
            self.page.locator(f"body[data-jp-theme-name='{name}']").wait_for(state="attached")
            self.page.locator("#jupyterlab-splash").wait_for(state="detached")
        return self

    def width(self, pixels):
        self.page.set_viewport_size({"width": pixels, "height": _HEIGHT})
        return self

    def screenshot(self, index, path):
        """One cell's output, whole: the window grows to hold it."""
        size = self.page.viewport_size
        output = self.output(index)
        self.page.set_viewport_size(size | {"height": max(_HEIGHT, int(output.bounding_box()["height"]) + 400)})
        output.evaluate("node => node.scrollIntoView({block: 'center'})")
        output.screenshot(path=path, animations="disabled")
        self.page.set_viewport_size(size)
        return Path(path)

    def screenshots(self, index, stem):
        """Write `<stem>-light.png` and `<stem>-dark.png`."""
        paths = [self.theme(theme).screenshot(index, f"{stem}-{theme}.png") for theme in THEMES]
        self.theme("light")
        return paths
