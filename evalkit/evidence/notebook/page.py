"""An executed notebook as one page. Whatever HTML its cells hold, the page makes no request and runs no script."""

import re
from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup, escape

from evalkit.analysis.exports import shown_day
from evalkit.evidence.notebook.cells import Cell, Notebook, Output
from evalkit.evidence.replies.view import STYLES, every_reply
from evalkit.runs.stored import StoredRun
from evalkit.types import as_text
from evalkit.ui.page import page
from evalkit.ui.render import render, styles_in
from evalkit.wording import for_terminal, well_formed

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_EMBEDDED = re.compile(r"data:image/(?:png|jpeg|gif|webp|svg\+xml)[;,]")
_COLOUR_CODES = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_HEADING = re.compile(r"^#+ +(.+)", re.MULTILINE)
_NEEDS_SCRIPT = Markup("<p>This output is interactive, so it shows only in the notebook.</p>")
_ATTRIBUTES = {
    "*": {"class", "dir", "lang", "style", "title", "role", "aria-hidden", "aria-label"},
    "a": {"href"},
    "details": {"open"},
    "img": {"src", "alt", "width", "height"},
    "ol": {"start"},
    **{cell: {"colspan", "rowspan", "scope", "align", "data-label"} for cell in ("td", "th")},
}
_STYLES = {
    *("color", "background-color", "font-weight", "font-style", "font-size", "text-align", "text-decoration"),
    *("white-space", "width", "max-width", "min-width", "height", "left", "margin", "padding", "opacity"),
}
"""None of these can name an address."""


def notebook_page(notebook: Notebook, carried: Sequence[StoredRun]) -> str:
    """From a shared notebook and the runs that it carries, in its order, so that a recipient can draw it again."""
    cells, shared = notebook["cells"], notebook["metadata"]["evalkit"]
    name, hide_code = shared["name"], shared["hide_code"]
    headings = (
        found[1] for cell in cells if cell["cell_type"] == "markdown" if (found := _HEADING.search(cell["source"]))
    )
    fragment = render(
        "evidence/notebook.html",
        blocks=[block for cell in cells for block in _blocks(cell) if not (hide_code and block[0] == "code")],
        name=name,
        day=shown_day(shared["time"]),
        runs=shared["runs"],
        withheld=shared["withheld"],
        replies=every_reply(carried, kept_in=f"the notebook {name}, which evalkit's load_run opens"),
    )
    return page(next(headings, name), fragment, [*_styles_used(cells), *STYLES])


def _blocks(cell: Cell) -> Iterator[tuple[str, Markup]]:
    if cell["cell_type"] == "markdown" and cell["source"].strip():
        yield "prose", _markdown(cell["source"], cell.get("attachments") or {})
    elif cell["source"].strip():
        yield "code" if cell["cell_type"] == "code" else "prose", _preformatted(cell["source"])
    for output in cell.get("outputs", ()):
        yield "output", _output(output)


def _output(output: Output) -> Markup:
    if "data" not in output:
        return _preformatted(output.get("text") or "\n".join(output.get("traceback", ())))
    data = output["data"]
    html = _sanitised(data.get("text/html", ""))
    # An interactive chart is all script. Its picture or its text then stands in.
    if html.striptags() or "<img" in html:
        return html
    description = data.get("text/plain", "A picture")
    if kind := next((kind for kind in _PICTURES if kind in data), None):
        return _picture(kind, "".join(data[kind].split()), description)
    if "image/svg+xml" in data:
        return _picture(
            "image/svg+xml", b64encode(data["image/svg+xml"].encode(errors="replace")).decode(), description
        )
    if "text/markdown" in data:
        return _markdown(data["text/markdown"], {})
    text = _preformatted(as_text(data.get("application/json") or data.get("text/plain")))
    return text + _NEEDS_SCRIPT if "<script" in data.get("text/html", "") else text


def _markdown(source: str, attachments: Mapping[str, Mapping[str, str]]) -> Markup:
    html = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source)
    for name, forms in attachments.items():
        for kind, content in forms.items():
            for spelling in (name, MarkdownIt().normalizeLink(name)):
                html = html.replace(
                    f'"attachment:{escape(spelling)}"', f'"data:{escape(kind)};base64,{escape(content)}"'
                )
    return _sanitised(html)


def _sanitised(html: str) -> Markup:
    return Markup(
        nh3.clean(
            well_formed(html),
            tags=nh3.ALLOWED_TAGS - {"map", "area"},
            attributes=_ATTRIBUTES,
            attribute_filter=_offline,
            filter_style_properties=_STYLES,
            url_schemes={"http", "https", "mailto", "data"},
        )
    )


def _offline(tag: str, attribute: str, value: str) -> str | None:
    """A picture must be embedded, and a link must lead to the web, where only a click goes."""
    if attribute == "src":
        return value if _EMBEDDED.match(value) else None
    return None if attribute == "href" and not value.lower().startswith(("http://", "https://", "mailto:")) else value


def _picture(kind: str, content: str, description: str) -> Markup:
    return Markup('<img alt="{}" src="data:{};base64,{}">').format(description, kind, content)


def _preformatted(text: str) -> Markup:
    return Markup("<pre>{}</pre>").format(for_terminal(_COLOUR_CODES.sub("", text).replace("\r\n", "\n").rstrip()))


def _styles_used(cells: Sequence[Cell]) -> list[str]:
    """Outputs lose their own style elements, so the page takes those of evalkit's views from the source."""
    pages = [output.get("data", {}).get("text/html", "") for cell in cells for output in cell.get("outputs", ())]
    return styles_in(pages)
