"""Whatever can be stored is in some fixture, so that a later release can't stop reading it unnoticed."""

import base64
import json
from collections.abc import Sequence
from functools import cache
from types import UnionType
from typing import Annotated, NotRequired, Union, get_args, get_origin

from typing_extensions import get_type_hints, is_typeddict

from evalkit import schema
from evalkit.ui.render import MIME_TYPE
from evalkit.validation import fits_in_outline
from evalkit.workload.file import WorkloadFile, read_workload_file
from tests.support.evidence import files_in
from tests.support.released import FIXTURES

FILES = {
    "record.json": schema.Record,
    "judged-next.json": schema.Record,
    "manifest.json": schema.Manifest,
    "topics.jsonl.about.json": schema.SelectionRecord,
    "cases.jsonl": schema.CaseLine,
    "replies.jsonl": schema.AttemptLine,
    "grades.jsonl": schema.GradeLine,
    "calls.jsonl": schema.CallLine,
    "reviews.jsonl": schema.ReviewLine,
    "rubrics.jsonl": schema.RubricLine,
    "corrections.jsonl": schema.CorrectionLine,
    "votes.jsonl": schema.VoteLine,
    "answers.jsonl": schema.AnswerLine,
    "exports.jsonl": schema.ExportLine,
    "fresh.jsonl": schema.FreshLine,
    "memos.jsonl": schema.MemoLine,
    "pins.jsonl": schema.PinLine,
    "prompts.jsonl": schema.PromptNameLine,
}
OPTIONS = {"ranking": schema.RankingOptions, "tiebreak": schema.TiebreakOptions}
# Keys that are in no fixture, by the reason. A type's name stands for those of its keys.
EXCEPTIONS = {
    "Kept only in memory, or while a notebook is being shared": "PlannedRecord ShownLine SnapshotReference",
    "Only in a live notebook's output, which is never read back": "RunReference.path",
    "Takes the built-in model's weights": "WeightsRecord",
    "Takes the hub": "SelectionRecord.hub HubPlace SampleStep.buffer",
    "Depends on the computer's sandbox": "GradeDetail.sandboxed",
    "The scripted server does not report it": "CallExtras.cache_write_tokens",
    "Takes a faulty reply that release 0.1 stored": "CallExtras.asked_again",
    "Takes a call or a grader that goes otherwise each time": "RankingOptions.failed Record.branched_from",
    "Only from other logs than the one imported": "ModelRecord.label",
}


def stored_in(name, content):
    """Each value in a file, with its type."""
    if name.endswith(".zip"):
        for packed in files_in(content).items():
            yield from stored_in(*packed)
    elif name.endswith(".shared.ipynb"):
        notebook = json.loads(content)
        yield notebook["metadata"]["evalkit"], schema.SharedMetadata
        for run in notebook["metadata"]["evalkit"]["runs"]:
            yield from stored_in("carried.zip", base64.b64decode(run["bundle"]))
        outputs = [output.get("data", {}) for cell in notebook["cells"] for output in cell.get("outputs", ())]
        for view in (output[MIME_TYPE] for output in outputs if MIME_TYPE in output):
            yield view.get("runs", []), list[schema.RunReference]
            if view["view"] in OPTIONS:
                yield view["options"], OPTIONS[view["view"]]
    elif name in FILES:
        for text in content.splitlines() if name.endswith(".jsonl") else [content]:
            yield json.loads(text), FILES[name]


hints = cache(get_type_hints)


@cache
def declared(kind, key):
    """As `Type.key`, by the type that first has it."""
    base = next((base for base in kind.__orig_bases__ if is_typeddict(base) and key in base.__annotations__), None)
    return declared(base, key) if base else f"{kind.__name__}.{key}"


def keys_in(value, kind):
    origin, parts = get_origin(kind), get_args(kind)
    if is_typeddict(kind):
        for key in kind.__annotations__.keys() & value.keys():
            yield declared(kind, key)
            yield from keys_in(value[key], hints(kind)[key])
    elif origin in (Union, UnionType, Annotated, NotRequired):
        for part in parts if origin in (Union, UnionType) else parts[:1]:
            yield from keys_in(value, part) if isinstance(value, dict | list) and fits_in_outline(value, part) else ()
    elif origin in (list, Sequence, dict):
        for item in value.values() if origin is dict else value:
            yield from keys_in(item, parts[-1])


def test_every_stored_key_is_in_a_fixture():
    values = [
        found for file in FIXTURES.rglob("*.*") if file.is_file() for found in stored_in(file.name, file.read_bytes())
    ]
    found = {key for value, kind in values for key in keys_in(value, kind)}
    kinds = [kind for kind in vars(schema).values() if is_typeddict(kind)]
    missing = {declared(kind, key) for kind in kinds for key in kind.__annotations__} - found
    excused = {name for names in EXCEPTIONS.values() for name in names.split()}
    assert sorted(key for key in missing if not {key, key.partition(".")[0]} & excused) == []
    assert excused - missing - {key.partition(".")[0] for key in missing} == set(), "These need no exception."


def test_every_key_of_a_workload_file_is_in_a_fixture():
    files = [FIXTURES / "format-1" / "routing.yaml", *FIXTURES.glob("release-*/study/*.yaml")]
    found = {key for file in files for key in read_workload_file(file).model_fields_set}
    assert WorkloadFile.model_fields.keys() - found == set()
