"""lm-evaluation-harness: `results_<time>.json`, with a `samples_<task>_<time>.jsonl` beside it for each task."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.interop.importers.files import read_json, read_json_lines
from evalkit.interop.importers.log import Log, LoggedGrade, LoggedSample, asking, input_name, one_or_many, without
from evalkit.node import Node
from evalkit.types import Case, Json
from evalkit.wording import count, listing

_SAMPLES = re.compile(r"samples_(?P<task>.+?)(?:_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+?))?\.jsonl")
_TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d.-]+$")
_NOT_METRICS = ("doc_id", "target", "doc_hash", "prompt_hash", "target_hash")
_RATES = ("acc", "exact_match", "pass@1", "pass_at_1", "prompt_level_strict_acc", "acc_norm")
_BY_LIKELIHOOD = "The model wrote no text: each reply shown is the option that it found most likely."


def recognises(document: Node) -> bool:
    return bool(document["results"].items()) and any(key in document for key in ("configs", "n-shot", "versions"))


def recognises_line(line: Node) -> bool:
    return "doc_id" in line and ("resps" in line or "filtered_resps" in line)


def read(results: Node, path: Path) -> list[Log]:
    tasks = [task for task, _ in results["configs"].items() or results["results"].items()]
    names = {file: _SAMPLES.fullmatch(file.name) for file in sorted(path.parent.glob("samples_*.jsonl"))}
    time = _time_of(path, {name["time"] for name in names.values() if name})
    files = {name["task"]: file for file, name in names.items() if name and name["time"] in (time, None)}
    logs = [_log(results, task, *read_json_lines(files[task])) for task in tasks if task in files]
    if not logs:
        raise EvalkitError(
            f"{path.name} holds lm-evaluation-harness's totals, but its samples_*.jsonl files are not beside it under "
            "the names it gave them. Run it with --log_samples, or weigh the score alone with ek.Claim."
        )
    if absent := [task for task in tasks if task not in files]:
        for log in logs:
            log.notes.append(
                f"Not imported, for lack of samples: {count(len(absent), 'task')} ({listing(absent, limit=3)})."
            )
    return logs


def _time_of(results: Path, sampled: set[str | None]) -> str | None:
    """`--output_path x.json` gives `x_<time>.json`. With no time, it goes with the only samples that no file claims."""
    if stamp := _TIME.search(results.stem):
        return stamp[0]
    unclaimed = [time for time in sampled if time and _results_beside(results, time) is None]
    return unclaimed[0] if len(unclaimed) == 1 else None


def _results_beside(path: Path, time: str) -> Path | None:
    return min(path.parent.glob(f"*_{time}.json"), default=None)


def read_lines(lines: Sequence[Node], gaps: list[str], path: Path) -> list[Log]:
    name = _SAMPLES.fullmatch(path.name)
    beside = _results_beside(path, name["time"]) if name and name["time"] else None
    results = read_json(beside) if beside else Node()
    alone = "The results file is not beside these samples, so the model is unknown and some cases may be missing."
    log = _log(results, name["task"] if name else path.stem, lines, gaps)
    return [log if results else replace(log, notes=[alone, *log.notes])]


def _log(results: Node, task: str, lines: Sequence[Node], gaps: list[str]) -> Log:
    config, setup = results["configs"][task], results["config"]
    lines = [line for line in lines if line["doc_id"].label]
    first = lines[0] if lines else Node()
    # A case has a line for each filter, which is a way of reading the answer.
    chosen = first["filter"].text
    metric = _metric(lines, config)
    others: dict[str, Json] = {}
    for line in lines:
        suffix = "" if line["filter"].text == chosen else f" ({line['filter'].shown})"
        found = {f"{name}{suffix}": line[name].value for name in _metrics(line)}
        others.setdefault(line["doc_id"].shown, {}).update(without(found, metric))
    own = sorted((line for line in lines if line["filter"].text == chosen), key=lambda line: line["doc_id"].count or 0)
    samples = [_sample(line, metric, others[line["doc_id"].shown]) for line in own]
    sent = _requests(first)[0][1] if _requests(first) else Node()
    sizes = results["n-samples"][task]
    return Log(
        "lm-evaluation-harness",
        task,
        samples,
        metric=metric,
        metric_options={} if chosen in (None, "none") else {"filter": chosen},
        lower_is_better=results["higher_is_better"][task][metric or ""].raw is False,
        stated=results["results"][task][f"{metric},{chosen or 'none'}"].number,
        tool_version=results["lm_eval_version"].label,
        model=_model(results),
        weights=setup["model_sha"].text or None,
        provider=(results["model_source"] or setup["model"]).text,
        start=results["date"].time,
        decoding=config["generation_kwargs"].mapping | sent.mapping,
        system=results["system_instruction"].shown if "system_instruction" in results else None,
        harness={
            "prompt": config["doc_to_text"].text,
            "description": config["description"].text,
            "shots": (results["n-shot"][task] or config["num_fewshot"]).count,
            "output_type": config["output_type"].text,
            "chat_template": bool(results["chat_template"]) if "chat_template" in results else None,
        },
        source=config["dataset_path"].text,
        subset=" ".join(filter(None, (config["dataset_name"].text, config["test_split"].text))) or None,
        task_version=results["versions"][task].label,
        cases_run=sizes["effective"].count,
        cases_in_source=sizes["original"].count,
        settings=Node([setup.raw, config.raw]),
        gaps=gaps,
        notes=[_BY_LIKELIHOOD] if len(_likelihoods(first)) > 1 else [],
    )


def _model(results: Node) -> str | None:
    arguments = results["config"]["model_args"]
    pairs = dict(pair.strip().partition("=")[::2] for pair in (arguments.text or "").split(","))
    named = Node(arguments.mapping or pairs)
    return (results["model_name"] or named["pretrained"] or named["model"]).label


def _metrics(line: Node) -> list[str]:
    listed = [name.shown for name in line["metrics"]] or [name for name, _ in line.items() if name not in _NOT_METRICS]
    return [name for name in listed if line[name].number is not None]


def _metric(lines: Sequence[Node], config: Node) -> str | None:
    """The first that is known to be a rate, since a measure such as perplexity may be listed before it."""
    found = list(dict.fromkeys(name for line in lines for name in _metrics(line)))
    ordered = [entry["metric"].shown for entry in config["metric_list"] if entry["metric"].shown in found] or found
    return next((name for name in ordered if name in _RATES), ordered[0] if ordered else None)


def _requests(line: Node) -> list[tuple[Node, Node]]:
    """Each prompt, with its settings or else the continuation whose likelihood was measured."""
    arguments = line["arguments"]
    return [(pair["arg_0"], pair["arg_1"]) for _, pair in arguments.items()] or [(p[0], p[1]) for p in arguments]


def _likelihoods(line: Node) -> list[float]:
    continued = all(second.text is not None for _, second in _requests(line))
    found = [answer[0].number for answer in line["filtered_resps"]]
    whole = continued and None not in found and len(found) == len(_requests(line))
    return [number or 0.0 for number in found] if whole else []


def _target(line: Node) -> Node:
    """A list of accepted answers is logged as Python prints it. Text that the document holds as such is one answer."""
    target = line["target"]
    as_written = any(value.raw == target.raw for _, value in line["doc"].items())
    return target.parsed if target.parsed.is_list and target.parsed and not as_written else target


def _sample(line: Node, metric: str | None, others: Json) -> LoggedSample:
    document, requests, target = line["doc"].mapping, _requests(line), _target(line)
    prompt = requests[0][0].shown if requests else None
    column = input_name(document)
    expected = one_or_many([answer.shown for answer in target]) if target.is_list else target.shown or None
    text, answer, choices = line["resps"][0][0].text, line["filtered_resps"][0].text, None
    if len(likelihoods := _likelihoods(line)) > 1:
        # The options usually differ in their continuation, but in some tasks in what comes before it.
        side = 1 if len({second.shown for _, second in requests}) > 1 else 0
        choices = [request[side].shown.strip() for request in requests]
        text = answer = choices[likelihoods.index(max(likelihoods))]
        if target.count is not None and target.count < len(choices):
            expected = choices[target.count]
        elif target.is_list and all(type(index.raw) is int and 0 <= index.raw < len(choices) for index in target):
            expected = one_or_many([choices[index.raw] for index in target])
    given = document[column] if column else prompt or line["doc"].shown
    case = Case(line["doc_id"].shown, given, expected, choices, without(document, column))
    verdict = LoggedGrade(line[metric or ""].number, answer=answer, others=others)
    return LoggedSample(case, text, verdict, attempt=1, request=asking(prompt))
