"""Run a notebook from top to bottom, with no browser, on the Python that evalkit is installed in."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
import zmq
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpec, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode
from traitlets import default

from evalkit.errors import EvalkitError
from evalkit.evidence.notebook import cell_order
from evalkit.files import explained, shown_path, write_atomically
from evalkit.wording import clip

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"

_STARTUP_SECONDS = 300


class OwnPython(KernelSpecManager):
    """Offers only this environment's kernel. The user's own `python3` may be one without evalkit."""

    @default("kernel_dirs")
    def _no_installed_kernels(self) -> list[str]:
        return []


class LabPython(OwnPython):
    """The same for a person at the keyboard, who may run cells out of order."""

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        spec = super().get_kernel_spec(kernel_name)
        spec.argv = [*spec.argv, f"--ext={cell_order.__name__}"]
        return spec


class CellFailed(EvalkitError):
    """A cell raised an error or killed the kernel. `notebook` holds the outputs up to there."""

    def __init__(self, message: str, notebook: NotebookNode, error: CellExecutionError | None = None) -> None:
        super().__init__(message)
        self.notebook, self._error = notebook, error

    def raise_if(self, kind: type[EvalkitError]) -> None:
        """Raise the cell's own error here, if it was of this type. A kernel reports a type by its name."""
        if self._error and self._error.ename == kind.__name__:
            raise kind(self._error.evalue) from None


def read_notebook(path: Path) -> NotebookNode:
    with explained("read", path):
        content = path.read_bytes()
    try:
        notebook: NotebookNode = nbformat.reads(content.decode("utf-8-sig"), as_version=4)
    except (ValueError, AttributeError, TypeError, RecursionError, nbformat.ValidationError):
        raise EvalkitError(f"{shown_path(path)} is not a notebook. Save it from Jupyter as an .ipynb file.") from None
    return notebook


def write_notebook(notebook: NotebookNode, path: Path) -> None:
    write_atomically(path, notebook_bytes(notebook))


def notebook_bytes(notebook: NotebookNode) -> bytes:
    return f"{nbformat.writes(notebook)}\n".encode("utf-8", "backslashreplace")


def execute_notebook(
    path: Path,
    *,
    environment: Mapping[str, str] | None = None,
    extensions: Sequence[str] = (),
    on_step: Callable[[str], None] = lambda _: None,
    on_activity: Callable[[str], None] = lambda _: None,
) -> NotebookNode:
    """The notebook with fresh outputs, run in its own folder. The file is left as it is.

    `on_step` gets a line as each code cell starts, and `on_activity` the text of the cell's progress displays.
    `environment` holds variables for the kernel, beside this process's own. It loads the `extensions`.
    """
    notebook = read_notebook(path)
    steps = _steps(notebook)
    started: list[str] = []

    def begin(cell_index: int, **_: object) -> None:
        started.append(steps[cell_index])
        on_step(steps[cell_index])

    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(outputs=[], execution_count=None)
    notebook.metadata.pop("widgets", None)
    client = _Client(notebook, path.parent, on_activity)
    client.on_cell_execute = begin
    client.extra_arguments = [*client.extra_arguments, *(f"--ext={module}" for module in extensions)]
    try:
        client.execute(cleanup_kc=True, stdout=subprocess.DEVNULL, env={**os.environ, **(environment or {})})
    except CellExecutionError as error:
        cause = error.evalue if error.ename == EvalkitError.__name__ else f"{error.ename}: {error.evalue}"
        raise CellFailed(f"{shown_path(path)} stopped. {started[-1]}\n{cause}", notebook, error) from None
    except DeadKernelError:
        advice = "Python quit while running this cell. If memory ran out, close other programs and try again."
        raise CellFailed(f"{shown_path(path)} stopped. {started[-1]}\n{advice}", notebook) from None
    except KeyboardInterrupt:
        client.shutdown_kernel = "immediate"  # Asked politely in mid-cell, it prints a traceback of its own.
        raise
    finally:
        _keep_static_views(notebook)
    return notebook


class _Client(NotebookClient):
    def __init__(self, notebook: NotebookNode, folder: Path, on_activity: Callable[[str], None]) -> None:
        manager = AsyncKernelManager(kernel_name=NATIVE_KERNEL_NAME, kernel_spec_manager=OwnPython())
        manager.transport_encryption = "auto" if zmq.has("curve") else "disabled"
        super().__init__(
            notebook,
            km=manager,
            resources={"metadata": {"path": str(folder.absolute())}},
            startup_timeout=_STARTUP_SECONDS,
            store_widget_state=False,
            record_timing=False,
            coalesce_streams=True,
        )
        self._on_activity = on_activity
        self.on_notebook_start = _allow_interrupts

    def process_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> NotebookNode | None:
        content = msg["content"]
        if msg["msg_type"] == "update_display_data":
            self._report(content["data"].get("text/plain", ""))
        elif msg["msg_type"] == "stream" and "\r" in content["text"]:
            self._report(content["text"].rstrip().rpartition("\r")[2])
        return super().process_message(msg, cell, cell_index)

    def _report(self, text: str) -> None:
        if text.strip():
            self._on_activity(text.strip())


async def _allow_interrupts(**_: object) -> None:
    """nbclient answers Ctrl+C by ending the kernel, which would be reported as a crash."""
    with suppress(RuntimeError):  # As on Windows, where it sets no handler.
        asyncio.get_running_loop().remove_signal_handler(signal.SIGINT)


def _steps(notebook: NotebookNode) -> dict[int, str]:
    """What to call each code cell: its place, and the heading above it or else its first line."""
    titles: dict[int, str] = {}
    heading = ""
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "markdown":
            heading = [heading, *cell_order.HEADING.findall(cell.source)][-1]
        elif cell.cell_type == "code" and cell.source.strip():
            titles[index] = clip(heading or cell.source.strip().splitlines()[0], 60)
    return {index: f"Cell {place} of {len(titles)}: {title}" for place, (index, title) in enumerate(titles.items(), 1)}


def _keep_static_views(notebook: NotebookNode) -> None:
    """A widget dies with its kernel, and would be shown as an error in place of its static view."""
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(WIDGET_VIEW, None)
