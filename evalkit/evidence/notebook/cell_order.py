"""An IPython extension for `evalkit lab`: advice in place of a traceback when cells are run out of order.

The kernel loads it at its start, since after a restart not even `import evalkit` has run.
"""

import json
import os
import re
import symtable
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalkit.evidence.notebook.cells import Cell

HEADING = re.compile(r"^#+ +(?:\d+\. +)?(.+)", re.MULTILINE)


def load_ipython_extension(shell: Any) -> None:
    shell.set_custom_exc((NameError,), _show)


def advice_for(name: str, cells: Iterable["Cell"], running: str, as_python: Callable[[str], str]) -> str | None:
    """What to do about an unknown name, if a cell above the running one makes it. Otherwise it is a real mistake."""
    heading = ""
    for cell in cells:
        source = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            heading = [heading, *HEADING.findall(source)][-1]
        elif source.strip() == running.strip():
            break
        elif cell["cell_type"] == "code" and name in _names_made(as_python(source)):
            where = f"the cell under “{heading}”" if heading else "a cell above"
            return (
                f"This cell needs '{name}' from {where}, which has not run to its end since the kernel started.\n"
                "Choose Run ▸ Run All Above Selected Cell, then run this one again. Stored replies cost nothing."
            )
    return None


def _names_made(code: str) -> set[str]:
    with suppress(SyntaxError, ValueError):
        symbols = symtable.symtable(code, "<cell>", "exec").get_symbols()
        return {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
    return set()


def _show(shell: Any, kind: type, error: Any, traceback: Any, tb_offset: int | None = None) -> None:
    with suppress(OSError, ValueError, LookupError):  # A console has no notebook, and one may have been renamed.
        cells = json.loads(Path(os.environ["JPY_SESSION_NAME"]).read_bytes())["cells"]
        if advice := advice_for(error.name, cells, shell.history_manager.input_hist_raw[-1], shell.transform_cell):
            error._render_traceback_ = advice.splitlines
    shell.showtraceback((kind, error, traceback), tb_offset=tb_offset)
