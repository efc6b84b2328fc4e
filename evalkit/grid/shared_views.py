"""The grid, drawn again from exports."""

from evalkit.grid.saved_view import GridOptions, boards_of, grid_bundle
from evalkit.ui.registry import SharedView, ViewSource
from evalkit.ui.render import MimeBundle


def _grid(source: ViewSource[GridOptions]) -> MimeBundle:
    return grid_bundle(boards_of(source.runs, source.options["groups"]), source.options)


VIEWS = [SharedView("grid", _grid)]
