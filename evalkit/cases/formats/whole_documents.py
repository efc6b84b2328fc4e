"""Documents that hold lists, none of which is a list of cases."""

from evalkit.errors import EvalkitError
from evalkit.types import Json

_RESULTS = "It holds results, not cases: open it with ek.load_run."
_PROMPTFOO = """promptfoo's configuration, not cases. To take the variables of its tests as cases, add sheet="tests"."""
_OTHER_TOOLS = (
    *(({"prompts", key}, _PROMPTFOO) for key in ("providers", "targets", "tests")),
    ({"evalId", "results"}, f"promptfoo's output. {_RESULTS}"),
    ({"results", "configs", "versions"}, f"lm-evaluation-harness's output. {_RESULTS}"),
    ({"resolved_ids"}, f"a SWE-bench report. {_RESULTS}"),
    ({"task", "doc_to_text"}, "an lm-evaluation-harness task. Load the data set that it names instead."),
    ({"task", "dataset_path"}, "an lm-evaluation-harness task. Load the data set that it names instead."),
    ({"data_source_config", "testing_criteria"}, "the settings of an OpenAI eval. Load its data file instead."),
)
_ONE_RECORD = (
    {"resourceSpans"},
    {"resourceLogs"},
    {"trace", "observations"},
    {"timestamp", "observations"},
    {"run_type", "inputs"},
)


def refuse_settings(document: Json, name: str) -> None:
    for keys, what in _OTHER_TOOLS:
        if keys <= document.keys():
            raise EvalkitError(f"{name} is {what}")
    if isinstance(document.get("cases"), str | dict) and {"prompt", "graders"} <= document.keys():
        raise EvalkitError(f"{name} is a workload file. Open it with ek.setup, or load the cases that it names.")


def is_one_record(document: Json) -> bool:
    """A trace or a logged request, whose lists are its own parts."""
    exchange = all(isinstance(document.get(key), dict) for key in ("request", "response"))
    return exchange or any(keys <= document.keys() for keys in _ONE_RECORD)
