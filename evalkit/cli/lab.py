"""`evalkit lab`: open the workbooks, or a new one for the user's own task, in JupyterLab."""

import os
import sysconfig
from pathlib import Path
from urllib.parse import quote

import click

from evalkit.cli.bundled import FIRST_WORKBOOK, bundled_files, copy_missing
from evalkit.cli.common import say
from evalkit.files import shown_path
from evalkit.version import installed_version
from evalkit.wording import count


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--new", "task", metavar="NAME", help="Start a workbook for your own task, and open that.")
@click.option(
    "--folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="evalkit-workbooks",
    show_default=True,
    help="Where the workbooks are kept.",
)
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def lab(task: str | None, folder: Path, jupyter_options: tuple[str, ...]) -> None:
    """Open the workbooks in JupyterLab.

    Missing workbooks and sample data are copied to the folder first; your own files are never replaced.
    Other options, such as --no-browser, --port=8900 or --allow-root, go to JupyterLab.
    """
    from evalkit.cli.starter import start_workbook

    opened = start_workbook(task, folder) if task is not None else FIRST_WORKBOOK
    if copied := copy_missing(bundled_files(), folder):
        say(f"Copied {count(len(copied), 'file')} to {shown_path(folder)}.")
    if (installed_version("ipywidgets") or "").startswith("7."):  # Allowed for Colab's sake.
        say("JupyterLab can't show the forms with ipywidgets 7. First run: pip install --upgrade ipywidgets", err=True)
    say(f"Opening {shown_path(folder / opened)}. Leave this window open while you work; Ctrl+C stops it.")
    _serve(folder, opened, jupyter_options)


def _serve(folder: Path, opened: Path, options: tuple[str, ...]) -> None:
    from jupyterlab.labapp import LabApp

    # So that `!evalkit share …` works in a cell, though the environment was never activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    defaults = {
        "--ServerApp.root_dir": str(folder.absolute()),
        "--ServerApp.kernel_spec_manager_class": "evalkit.evidence.notebook.execution.LabPython",
        "--ContentsManager.allow_hidden": "True",  # Or a file could not be named .env.
        "--AsyncContentsManager.checkpoints_class": "evalkit.cli.checkpoints.CheckpointsWithoutKeys",
        "--LabApp.default_url": f"/lab/tree/{quote(opened.as_posix())}",
        "--LabApp.news_url": "",
        "--LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    }
    given = {option.partition("=")[0] for option in options}
    arguments = [f"{name}={value}" for name, value in defaults.items() if name not in given]
    LabApp.launch_instance([*arguments, *options])  # type: ignore[no-untyped-call]
