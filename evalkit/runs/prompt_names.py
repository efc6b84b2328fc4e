"""What prompts are called. A name is in no key, so the latest one given holds for every run of that prompt."""

from contextlib import suppress
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.files import append_lines, now
from evalkit.hashing import digest, short
from evalkit.runs.logs import read_log
from evalkit.schema import PromptNameLine, SetupRecord

PROMPT_NAMES = "prompts.jsonl"


def prompt_key(record: SetupRecord) -> str | None:
    """Tells the template, system prompt and examples from any others. None if a log did not report its prompt."""
    if "prompt_key" in record:  # An export may have withheld some of the text.
        return record["prompt_key"]
    harness, system = record["harness"], record["system_prompt"]
    if harness.get("prompt") is None:
        return None
    examples = [{part: value for part, value in line.items() if part != "id"} for line in harness.get("examples") or ()]
    return short(digest([harness["prompt"], system["text"] if system else None, examples]))


def note_prompt(record: SetupRecord, asked_as: SetupRecord) -> None:
    """Give a record the prompt's key, and any name, from one that asked the same."""
    if key := prompt_key(asked_as):
        record["prompt_key"] = key
    if "prompt_name" in asked_as:
        record["prompt_name"] = asked_as["prompt_name"]


class PromptNames:
    """The names given in one runs folder."""

    def __init__(self, runs_dir: Path) -> None:
        self._path = runs_dir / PROMPT_NAMES
        lines = read_log(self._path, PromptNameLine) if self._path.is_file() else []
        self._names = {(line["workload"], line["prompt"]): line["name"] for line in lines}

    def give(self, record: SetupRecord, name: str | None) -> None:
        key = prompt_key(record)
        if name is None or key is None or self._names.get((record["workload"], key)) == name:
            return
        self._names[record["workload"], key] = name
        with suppress(EvalkitError):  # A finished run also comes back from a read-only folder.
            append_lines(self._path, [PromptNameLine(workload=record["workload"], prompt=key, name=name, time=now())])

    def apply(self, record: SetupRecord) -> None:
        """Put the prompt's present name in a record."""
        if self._names and (name := self._names.get((record["workload"], prompt_key(record) or ""))):
            record["prompt_name"] = name
