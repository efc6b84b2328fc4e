"""The views that can be drawn again from exported runs.

Sharing draws them again to show only what the notebook carries, and verifying to compare. A folder registers its
views in a `VIEWS` list in its own `shared_views.py`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from types import MappingProxyType
from typing import Any, Generic, TypeVar

from evalkit.runs.stored import StoredRun
from evalkit.ui.render import PACKAGE, MimeBundle, ViewData

Options = TypeVar("Options")


@dataclass(frozen=True)
class ViewSource(Generic[Options]):
    runs: Sequence[StoredRun]
    """Those that the view's data names, in its order."""
    options: Options
    """As the view wrote them, or empty. They come from a file, so the caller reports whatever they make go wrong."""
    carried: Mapping[str, StoredRun]
    """Every run in the notebook, by its id."""


@dataclass(frozen=True)
class SharedView(Generic[Options]):
    name: str
    """The `view` of its data. Shared notebooks hold it, so it never changes."""
    draw: Callable[[ViewSource[Options]], MimeBundle]


@cache
def shared_views() -> Mapping[str, SharedView[Any]]:
    homes = sorted(path.parent.name for path in PACKAGE.glob("*/shared_views.py"))
    views = [view for home in homes for view in import_module(f"evalkit.{home}.shared_views").VIEWS]
    by_name = {view.name: view for view in views}
    if len(by_name) < len(views):
        raise RuntimeError(f"Two views share a name: {sorted(view.name for view in views)}")
    return MappingProxyType(by_name)


def redraw(data: ViewData, carried: Mapping[str, StoredRun]) -> MimeBundle | None:
    """The output for a view's data, whose runs are in `carried` by export id. None for an unregistered view."""
    view = shared_views().get(data.get("view", ""))
    if view is None:
        return None
    runs = [carried[reference["export"]] for reference in data["runs"]]
    return view.draw(ViewSource(runs, data.get("options") or {}, {stored.id: stored for stored in carried.values()}))
