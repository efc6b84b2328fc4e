"""Keeping withheld text out of the parts of a notebook that evalkit can't draw again: code, prose and other outputs."""

import json
import re
from collections.abc import Iterator, Sequence
from html import escape, unescape
from typing import Any

from evalkit.evidence.html_text import STYLE, visible_lines
from evalkit.evidence.notebook.cells import Cell, Notebook, Output, outputs_of
from evalkit.evidence.notebook.labelled import Headers
from evalkit.evidence.redact.blanked import BlankedText, is_number
from evalkit.evidence.redact.options import Withhold
from evalkit.evidence.redact.passages import ATTRIBUTE_TEXT
from evalkit.evidence.redact.quotations import Scrubber, texts_in
from evalkit.evidence.redact.values import Redactor, Secret
from evalkit.runs.stored import StoredRun
from evalkit.types import Case
from evalkit.ui.render import MIME_TYPE, ROOT_CLASSES

NOTICE = "[This output is withheld, since it may show held-out or redacted text.]"

_MARKUP = re.compile(f"({STYLE.pattern}|<[^<>]*>)", STYLE.flags)
_SCRIPT = re.compile(r"<script\b.*?(?:</script>|\Z)", re.IGNORECASE | re.DOTALL)
_TOKEN = re.compile(
    r"""(?P<quote>"{3}|'{3}|["'])(?P<string>(?s:\\.|[^\\])*?)(?P=quote)"""
    r"""|#.*|^[ \t]*[!%].*|(?P<name>[^\W\d]\w*)|\d[\d.]*""",
    re.MULTILINE,
)
_PICTURE = re.compile(r"<img\b[^<>]*>", re.IGNORECASE)
_TEXTS = ("text/plain", "text/markdown", "text/latex")
_SHORTEST_TELLING_VALUE = 3


class Censor:
    def __init__(
        self, withhold: Withhold, runs: Sequence[StoredRun], known_cases: Sequence[Case], redactor: Redactor
    ) -> None:
        cases = [*known_cases, *(case for stored in runs for case in stored.cases)]
        blanked = BlankedText(withhold, runs, known_cases)
        ids = [case.id for case in cases if "id" in withhold.columns(case)]
        self._held_out = blanked.sentences
        """Where one of these shows, the short values around it, such as its answer, can't be told apart."""
        self._redactor, self._scrubbers = redactor, (blanked.values, Scrubber(ids), redactor.anywhere)
        self._headers = Headers(withhold.headers(cases))
        # A table reformats numbers and a short value is found everywhere, so those go wherever their header is named.
        redacted = [*ids, *(secret.text for secret in redactor.secrets)]
        self._has_plain_values = any(len(text) < _SHORTEST_TELLING_VALUE or is_number(text) for text in redacted)
        self._case_columns = Headers(_columns_of(cases)) if withhold.scores_only else None
        self._drops_pictures = bool(withhold.redact) or withhold.scores_only
        self.active = bool(blanked) or self._drops_pictures
        self.changed = 0
        """How many outputs and cells lost something."""

    def text(self, text: str) -> str:
        for scrubber in (self._held_out, *self._scrubbers):
            text = scrubber(text)
        return text

    def mentions(self, value: object) -> bool:
        text = "\n".join(texts_in(value))
        return self.text(text) != text

    def cell(self, cell: Cell) -> None:
        is_python = cell["cell_type"] == "code" and not cell["source"].lstrip().startswith("%%")
        source = self._code(cell["source"]) if is_python else self.text(cell["source"])
        pictures = cell.pop("attachments", None) if self._drops_pictures else None
        self.changed += source != cell["source"] or bool(pictures)
        cell["source"] = source

    def _code(self, source: str) -> str:
        """A variable keeps its name, unless that spells out a value of several words."""

        def censored(token: re.Match[str]) -> str:
            if token["name"]:
                return self._redactor.quotations(token[0]) if _is_a_value(token[0], self._redactor) else token[0]
            if token["quote"]:
                return f"{token['quote']}{self.text(token['string'])}{token['quote']}"
            return self.text(token[0])

        return _TOKEN.sub(censored, source)

    def output(self, output: Output) -> Output:
        censored = self._output(output) if self.active else output
        self.changed += censored != output
        return censored

    def _output(self, output: Output) -> Output:
        if self._held_out.mentioned_in(_seen(output)):
            return _notice()
        if _is_by_evalkit(output):  # All its rows are cases, whose values are known.
            shows_column = self._has_plain_values and self._headers.mentioned_in(_seen(output))
        else:
            output, shows_column = self._without_column(output)
            shows_column = shows_column or self._may_show_rows(output)
        if shows_column:
            return _notice()
        if output["output_type"] == "stream":
            return output | {"text": self.text(output["text"])}
        if output["output_type"] == "error":
            return output | {"evalue": self.text(output["evalue"]), "traceback": [*map(self.text, output["traceback"])]}
        data = output.get("data", {})
        if self.mentions(output.get("metadata")):
            output = output | {"metadata": {}}
        kept = {kind: value for kind in data if (value := self._form(kind, data[kind])) is not None}
        lost_picture = any(kind.startswith("image/") for kind in data.keys() - kept.keys())
        return output | {"data": kept} if kept.keys() - {MIME_TYPE} and not lost_picture else _notice()

    def _without_column(self, output: Output) -> tuple[Output, bool]:
        """With the column withheld from its HTML tables, and whether it may still show."""
        data = output.get("data", {})
        tables = self._headers.in_tables(data.get("text/html", ""))
        rest = output
        if tables.rest != data.get("text/html", "") and self._headers.mentioned_in(
            json.dumps(data, ensure_ascii=False)
        ):
            # In its other forms, such as plain text, there is no telling where a column ends.
            forms = {"text/html": tables.html, "text/plain": "\n".join(visible_lines(tables.html))}
            output, rest = output | {"data": forms}, output | {"data": {"text/html": tables.rest}}
        seen = _seen(rest)
        return output, (
            self._headers.label_something_in(seen)
            or (self._has_plain_values and self._headers.mentioned_in(seen))
            or any(map(self._headers.mentioned_in, _chart_data(rest)))
        )

    def _may_show_rows(self, output: Output) -> bool:
        """With scores only, no column is named, and a row that never became a case has no text to be known by."""
        if self._case_columns is None:
            return False
        has_table = "<table" in output.get("data", {}).get("text/html", "").lower()
        return has_table or bool(_chart_data(output)) or self._case_columns.label_something_in(_seen(output))

    def _form(self, kind: str, value: Any) -> Any:
        """One form of an output without withheld text, or None if it must go."""
        if kind in _TEXTS:
            return self.text(value)
        if kind == "text/html":
            return self._html(value)
        if kind == MIME_TYPE:
            return {key: value[key] for key in ("view", "runs") if key in value} if self.mentions(value) else value
        if kind.startswith("image/") or kind == "application/pdf":
            return None if self._drops_pictures or (kind == "image/svg+xml" and self.mentions(value)) else value
        return None if self.mentions(json.dumps(value, ensure_ascii=False)) else value

    def _html(self, html: str) -> str | None:
        html = _PICTURE.sub("[picture withheld]", html) if self._drops_pictures else html
        if self._drops_pictures and "data:image" in html:
            return None
        pieces = _MARKUP.split(html)
        for place in range(0, len(pieces), 2):
            text = unescape(pieces[place])
            if (scrubbed := self.text(text)) != text:
                pieces[place] = escape(scrubbed)
        scrubbed = "".join(pieces)
        # A quotation may run across tags, or sit in an attribute. The plain text then stands in.
        left = [*visible_lines(scrubbed), *map(unescape, ATTRIBUTE_TEXT.findall(scrubbed))]
        return None if any(map(self.mentions, left)) else scrubbed


def values_in_tables(notebook: Notebook, headers: Headers) -> Iterator[Secret]:
    """A name in a table's redacted column may also stand in the message beside it."""
    for _, output in outputs_of(notebook):
        if not _is_by_evalkit(output):
            values = headers.in_tables(output.get("data", {}).get("text/html", "")).values
            yield from (Secret(header, text) for header, text in values if not is_number(text))


def _is_by_evalkit(output: Output) -> bool:
    return f'<div class="{ROOT_CLASSES}">' in output.get("data", {}).get("text/html", "")


def _seen(output: Output) -> str:
    data = output.get("data", {})
    shown = [output.get("text"), output.get("traceback"), *(data.get(kind) for kind in _TEXTS)]
    return "\n".join([*texts_in(shown), *visible_lines(data.get("text/html", ""))])


def _chart_data(output: Output) -> list[str]:
    data = output.get("data", {})
    forms = [json.dumps(form, ensure_ascii=False) for kind, form in data.items() if kind.endswith("json")]
    return [*forms, *_SCRIPT.findall(data.get("text/html", ""))]


def _columns_of(cases: Sequence[Case]) -> set[str]:
    return {column for case in cases for column in (*case.fields, case.roles.get("input", "input"))}


def _is_a_value(variable: str, redactor: Redactor) -> bool:
    return any("_" in variable[start:end] for start, end in redactor.quotations.spans(variable))


def _notice() -> Output:
    return {"output_type": "display_data", "data": {"text/plain": NOTICE}, "metadata": {}}
