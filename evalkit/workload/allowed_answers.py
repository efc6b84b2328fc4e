"""`allowed_answers_only`: a JSON Schema for the models, made afresh from the graders and the cases at each load."""

from collections.abc import Sequence

from evalkit.errors import EvalkitError
from evalkit.graders.structured import response_format
from evalkit.models.abilities import follows_json_schema
from evalkit.types import Json, as_text
from evalkit.workload.own_code import APP
from evalkit.workload.spec import WorkloadSpec

_NOTHING_ALLOWED = (
    "Only a label, choice or fields grader says which answers are allowed. Choose one of those for every case, or "
    "turn off “Let the models give only an allowed answer”."
)


def held_to_answers(models: Sequence[str | Json], workload: WorkloadSpec) -> list[str | Json]:
    """A file's models, with the schema given to each that can take it and has none of its own."""
    # Held-out cases count too: a model that could not give their answers would fail them all.
    cases = workload.cases.whole
    schema = next(filter(None, (response_format(grader, cases) for grader in workload.graders)), None)
    if schema is None or any(case.in_role("grader") for case in cases):
        raise EvalkitError(_NOTHING_ALLOWED)
    entries = [model if isinstance(model, dict) else {"name": model} for model in models]
    return [
        entry | {"response_format": entry.get("response_format") or schema} if can_be_held(entry) else entry
        for entry in entries
    ]


def can_be_held(entry: Json) -> bool:
    """A model that is not listed, as on one's own server, is tried. Its refusal stops the run and says why."""
    name, base_model = as_text(entry.get("name")), as_text(entry.get("base_model")) or None
    return not entry.keys() & {"recorded", APP} and follows_json_schema(name, base_model=base_model) is not False
