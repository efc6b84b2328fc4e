"""`evalkit demo`: the first workbook, from start to score, with no key."""

from __future__ import annotations

import shutil
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evalkit.cli.bundled import FIRST_WORKBOOK, bundled_files, copy_missing
from evalkit.cli.common import json_option, report, say
from evalkit.errors import EvalkitError
from evalkit.files import shown_path
from evalkit.wording import clip, for_terminal

if TYPE_CHECKING:
    from nbformat import NotebookNode

_FOLDER = Path("evalkit-demo")
_FILES = (FIRST_WORKBOOK, *map(Path, ("workbooks/tickets.yaml", "data/tickets.csv", "data/README.md")))


@click.command()
@json_option
def demo(as_json: bool) -> None:
    """Run the first workbook on the built-in model, and print its score.

    The workbook and its data are copied to ./evalkit-demo/. No key is needed; the model is downloaded on first use.
    """
    from evalkit.api.loading import load_run
    from evalkit.runs.stored import RECORD

    copy_missing((name for name in bundled_files() if name in _FILES), _FOLDER)
    path = _FOLDER / FIRST_WORKBOOK
    _fetch_model(path.with_name("tickets.yaml"))
    say(f"Running {shown_path(path)}", err=True)
    folder = path.parent / _run_shown(_execute(path), path)
    run = load_run(folder)
    paths = {"notebook": shown_path(path), "record": shown_path(folder / RECORD)}
    program = _program()
    text = (
        f"\n{run!r}\n\nExecuted notebook: {paths['notebook']}\nRecord:            {paths['record']}\n\n"
        f"To read it:             {program} lab --folder {_FOLDER}\n"
        f"To test your own task:  {program} lab --new my-task"
    )
    report(text, paths | {"id": folder.name, "score": run.record["score"]}, as_json=as_json)


def _program() -> str:
    """What to type. In a clone, the environment that holds `evalkit` is not activated."""
    if shutil.which("evalkit") or not Path("start.py").exists():
        return "evalkit"
    return "py start.py" if sys.platform == "win32" else "python3 start.py"


def _fetch_model(workload_file: Path) -> None:
    """Download it here, where its progress bar can be seen."""
    from evalkit.models.settings import model_from_settings
    from evalkit.workload.file import read_workload_file

    for model in read_workload_file(workload_file).models[:1]:
        model_from_settings(model).identity()


def _execute(path: Path) -> NotebookNode:
    import sqlite3

    from nbformat.sign import NotebookNotary

    from evalkit.evidence.notebook.execution import CellFailed, execute_notebook, write_notebook

    try:
        notebook = execute_notebook(path, on_step=_step, on_activity=_status)
    except CellFailed as failure:
        write_notebook(failure.notebook, path)
        raise
    finally:
        _status("")
    write_notebook(notebook, path)
    # As Jupyter does for outputs made on this computer. Unsigned, it would show them without their styles.
    with suppress(OSError, sqlite3.Error):
        NotebookNotary().sign(notebook)
    return notebook


def _step(text: str) -> None:
    _status("")
    say(f"  {text}", err=True)


def _status(text: str) -> None:
    """One line that the next replaces."""
    if sys.stderr.isatty():
        width = max(shutil.get_terminal_size().columns - 5, 10)
        click.echo(f"    {clip(for_terminal(text), width).ljust(width)}\r", nl=False, err=True)


def _run_shown(notebook: NotebookNode, path: Path) -> str:
    from evalkit.ui.render import MIME_TYPE

    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            shown = output.get("data", {}).get(MIME_TYPE, {})
            if shown.get("view") == "card" and shown["runs"][0]["path"]:
                return str(Path(shown["runs"][0]["path"]).expanduser())
    raise EvalkitError(f"{shown_path(path)} has been edited and shows no score. Move it away to get a fresh copy.")
