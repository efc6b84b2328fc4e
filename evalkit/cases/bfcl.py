"""The Berkeley Function Calling Leaderboard's files: questions in one, and the accepted calls in another."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from evalkit.cases.formats.reading import Reader, read_file
from evalkit.cases.formats.table import Table
from evalkit.errors import EvalkitError
from evalkit.types import Json, as_text
from evalkit.wording import listing

_ANSWERS = "ground_truth"


def is_bfcl(table: Table) -> bool:
    """Its questions are lists of turns, each a list of messages."""
    questions = [row.get("question") for row in table.rows]
    nested = all(isinstance(turns, list) and turns and isinstance(turns[0], list) for turns in questions)
    return nested and {"id", "function"} <= set(table.headers)


def with_answers(table: Table, path: Path) -> Table:
    """The questions as inputs, each with its accepted calls. The tools stay in the column `function`."""
    if longer := [index for index, row in enumerate(table.rows) if len(row["question"]) > 1]:
        raise EvalkitError(
            f"{table.place(longer[0])} has several turns, which need BFCL's own simulated services. "
            "Use a single-turn file, such as simple_python, multiple, parallel or irrelevance."
        )
    answers = {as_text(row["id"]): row.get(_ANSWERS) for row in table.rows}
    answers |= {name: [] for name in answers if "irrelevance" in name}
    notes = ["Read as BFCL questions. Run them with tools='function' and graders=['tool_calls']."]
    if None in answers.values():
        answers |= _answers_beside(path, notes)
    rows = [row | {"question": _input(row["question"][0]), _ANSWERS: answers[as_text(row["id"])]} for row in table.rows]
    headers = list(dict.fromkeys([*table.headers, _ANSWERS]))
    return replace(table, headers=headers, rows=rows, notes=[*table.notes, *notes])


def _answers_beside(path: Path, notes: list[str]) -> Json:
    places = (f"possible_answer/{path.name}", f"{path.stem}.answers{path.suffix}")
    found = next((place for place in places if (path.parent / place).is_file()), None)
    if found is None:
        notes.append(f"Found no accepted calls. Put them beside the questions, as {listing(places, last='or')}.")
        return {}
    table = Reader().read(read_file(path.parent / found), found)
    if not {"id", _ANSWERS} <= set(table.headers):
        raise EvalkitError(f"{found} should hold an id and a {_ANSWERS} for each question. Download it again.")
    notes.append(f"Took the accepted calls from {found}.")
    return {as_text(row["id"]): row[_ANSWERS] for row in table.rows}


def _input(messages: list[Any]) -> Any:
    alone = len(messages) == 1 and isinstance(messages[0], dict) and messages[0].get("role") == "user"
    return messages[0].get("content") if alone else messages
