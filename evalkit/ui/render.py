"""Turning a summary into HTML that needs no kernel, no network and no JavaScript."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Final, NotRequired

from jinja2 import Environment, FileSystemLoader, PrefixLoader, StrictUndefined
from typing_extensions import ReadOnly, TypedDict

from evalkit import wording
from evalkit.analysis import rating_words
from evalkit.analysis.criteria import status_words
from evalkit.analysis.judge_doubts import criteria_proviso
from evalkit.schema import RunReference
from evalkit.types import as_text
from evalkit.wording import well_formed

MIME_TYPE: Final = "application/vnd.evalkit+json"
RECEIPT: Final = {MIME_TYPE: {"receipt": True}}
"""The metadata of an output that only says what a cell did. Sharing leaves it out."""
PACKAGE = Path(__file__).parent.parent
SHARED_STYLES = "ui/evalkit.css"
TWIN_STYLES = "ui/twin.css"
ROOT_CLASSES = "ek tex2jax_ignore mathjax_ignore"
"""For the outermost element of every view. The last two keep `from $40 to $65` from being typeset as maths."""


class ViewData(TypedDict):
    """The JSON beside a view's HTML. Each view extends it with every figure and verdict that it displays.

    Those are numbers, ids and enums, never prose: they are all that another build can verify.
    """

    view: str
    """Its name in the registry."""
    runs: list[RunReference]
    options: NotRequired[ReadOnly[Mapping[str, object]]]
    """Whatever drawing it again takes, beside the runs."""
    on_trust: NotRequired[list[str]]
    """What it takes from its options as given. Verification reports these, from the view as drawn again."""


MimeBundle = TypedDict(
    "MimeBundle", {"text/html": str, "text/plain": str, "application/vnd.evalkit+json": NotRequired[ViewData]}
)


@cache
def _templates() -> Environment:
    folders = {folder.parent.name: FileSystemLoader(folder) for folder in PACKAGE.glob("*/templates")}
    environment = Environment(
        loader=PrefixLoader(folders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters = (wording.percent, wording.money, wording.duration, wording.count, wording.clip, wording.listing, as_text)
    for_ratings = (
        wording.mean_text,
        rating_words.signed_gap,
        rating_words.spread_text,
        rating_words.spread_bars,
        rating_words.rating_headline,
        rating_words.rating_range,
    )
    for_criteria = (criteria_proviso, status_words)
    environment.filters.update({function.__name__: function for function in (*filters, *for_ratings, *for_criteria)})
    return environment


def render(template: str, **context: object) -> str:
    """An HTML fragment, with every value escaped. `review/list.html` is `review/templates/list.html`."""
    html = _templates().get_template(template).render(**context)
    return well_formed(html)


def asset(name: str) -> str:
    """A stylesheet or script, by its place in the package."""
    return (PACKAGE / name).read_text(encoding="utf-8")


@cache
def stylesheet(*extra: str) -> str:
    """The shared stylesheet, followed by the named ones."""
    return "\n".join(map(asset, (SHARED_STYLES, *extra)))


def styles_in(outputs: Sequence[str]) -> list[str]:
    """The names of the stylesheets that these outputs carry, beside the shared one and a twin's."""
    names = (file.relative_to(PACKAGE).as_posix() for file in sorted(PACKAGE.glob("*/*.css")))
    sheets = {name: asset(name) for name in names if name not in (SHARED_STYLES, TWIN_STYLES)}
    return [name for name, css in sheets.items() if any(css in html for html in outputs)]


def styled(fragment: str, *extra_styles: str) -> str:
    """A fragment with its styles, ready for a notebook's output."""
    return f'<style>{stylesheet(*extra_styles)}</style>\n<div class="{ROOT_CLASSES}">\n{fragment}\n</div>'


def static_bundle(fragment: str, text: str, data: ViewData | None = None, styles: Sequence[str] = ()) -> MimeBundle:
    """What a saved notebook keeps of a view."""
    bundle: MimeBundle = {"text/html": styled(fragment, *styles), "text/plain": wording.for_terminal(text)}
    return bundle if data is None else bundle | {MIME_TYPE: data}


def figures_in(part: object) -> object:
    """Part of a summary without its words, for a view's data. A figure added to it is verified with no further code."""
    if isinstance(part, dict):
        return {key: figures_in(value) for key, value in part.items() if key == "status" or not _is_text(value)}
    return [figures_in(item) for item in part] if isinstance(part, list) else part


def _is_text(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(map(_is_text, value)))


class View(ABC):
    """Something that shows itself as HTML in a notebook, and as text anywhere else."""

    _styles: Sequence[str] = ()

    @abstractmethod
    def _html(self) -> str:
        """A fragment, from `render`."""

    @abstractmethod
    def _text(self) -> str: ...

    def _data(self) -> ViewData | None:
        """None for a view that shows no run."""
        return None

    def _repr_mimebundle_(self, **_: object) -> MimeBundle:
        return static_bundle(self._html(), self._text(), self._data(), self._styles)

    def __repr__(self) -> str:
        return wording.for_terminal(self._text())
