"""A notebook's cells and outputs, as far as evalkit reads them. Text is whole here, never a list of lines."""

from collections.abc import Iterator
from typing import NotRequired, Required, TypedDict

from evalkit.hashing import digest
from evalkit.schema import Json, RunReference, SharedMetadata
from evalkit.ui.render import MIME_TYPE, RECEIPT, ViewData


class Output(TypedDict, total=False):
    """A stream has `text`, an error `evalue` and `traceback`, and any other output `data`."""

    output_type: Required[str]
    data: Json
    """By media type, from whichever library displayed it."""
    metadata: Json
    text: str
    evalue: str
    traceback: list[str]


class Cell(TypedDict):
    cell_type: str
    source: str
    metadata: Json
    outputs: NotRequired[list[Output]]
    attachments: NotRequired[dict[str, dict[str, str]]]
    """Pasted pictures, by name and then by media type."""


class NotebookMetadata(TypedDict, total=False):
    kernelspec: Json
    language_info: Json
    evalkit: SharedMetadata


class Notebook(TypedDict):
    cells: list[Cell]
    metadata: NotebookMetadata


def outputs_of(notebook: Notebook) -> Iterator[tuple[int, Output]]:
    """Each output, with its cell's number counted from 1."""
    for number, cell in enumerate(notebook["cells"], start=1):
        for output in cell.get("outputs", ()):
            yield number, output


def view_in(output: Output) -> ViewData | None:
    """The data of an evalkit view that shows runs."""
    view: ViewData | None = output.get("data", {}).get(MIME_TYPE)
    return view if view and view.get("runs") else None


def is_receipt(output: Output) -> bool:
    """Whether evalkit said it to the person who ran the cell, as it does where a run was saved."""
    return output.get("metadata", {}).get(MIME_TYPE) == RECEIPT[MIME_TYPE]


def references_in(output: Output) -> list[RunReference]:
    return view["runs"] if (view := view_in(output)) else []


def join_lines(cell: Cell) -> None:
    """For a cell straight from a file, where Jupyter saves text either whole or as a list of lines."""
    cell["source"] = "".join(cell["source"])
    outputs = cell.get("outputs", ())
    for output in outputs:
        if "text" in output:
            output["text"] = "".join(output["text"])
    for forms in (*(output.get("data", {}) for output in outputs), *(cell.get("attachments") or {}).values()):
        forms.update({kind: "".join(form) for kind, form in forms.items() if "json" not in kind and type(form) is list})


def is_empty(cell: Cell) -> bool:
    """Stepping through a notebook adds such a cell at its end."""
    return not cell["source"].strip() and not cell.get("outputs")


def cell_digest(cell: Cell) -> str:
    """Of what a reader sees. Saving again in Jupyter changes ids and metadata, but not this."""
    shown: list[object] = []
    for output in cell.get("outputs", ()):
        if output["output_type"] != "stream":
            data = {kind: str(form).strip() for kind, form in output.get("data", {}).items() if "json" not in kind}
            shown.append([data, output.get("traceback")])
        elif shown and isinstance(shown[-1], str):
            shown[-1] += output["text"]
        else:
            shown.append(output["text"])
    return digest([cell["cell_type"], cell["source"], shown, cell.get("attachments") or None])
