"""A HELM run folder: `run_spec.json`, `scenario_state.json` and `per_instance_stats.json`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from evalkit.errors import EvalkitError
from evalkit.interop.importers.files import read_json
from evalkit.interop.importers.log import (
    Log,
    LoggedGrade,
    LoggedSample,
    ReplyDetails,
    asking,
    one_or_many,
    reported,
    without,
)
from evalkit.node import Node
from evalkit.types import Case
from evalkit.wording import count, listing

SPEC, STATE, STATS = "run_spec.json", "scenario_state.json", "per_instance_stats.json"
FILES = (SPEC, STATE, STATS, "scenario.json", "stats.json")

# HELM names a scenario's main metric in its website's schema, not in the run. These are in order of preference.
_RATES = (
    *("math_equiv_chain_of_thought", "math_equiv", "final_number_exact_match", "exact_match_indicator"),
    *("chain_of_thought_correctness", "ifeval_strict_accuracy", "pass", "quasi_exact_match", "exact_match"),
    *("prefix_exact_match", "quasi_prefix_exact_match", "f1_score", "rouge_l"),
)


def is_run_folder(folder: Path) -> bool:
    return (folder / SPEC).is_file() or (folder / STATE).is_file()


def read_folder(folder: Path) -> list[Log]:
    if not (folder / STATE).is_file():
        raise EvalkitError(
            f"The HELM run in {folder.name} has no {STATE}, which holds its replies. Get the whole folder."
        )
    spec, state, stats = (read_json(folder / n) if (folder / n).is_file() else Node() for n in (SPEC, STATE, STATS))
    adapter = state["adapter_spec"] or spec["adapter_spec"]
    everything = [entry for entry in state["request_states"] if entry["instance"]["id"].label]
    # Scoring by likelihood makes a request for each option. The first stands for the attempt.
    entries = {_place(e["instance"]["id"], e): e for e in reversed(everything) if not e["instance"]["perturbation"]}
    measured = {_place(entry["instance_id"], entry): _values(entry) for entry in stats if not entry["perturbation"]}
    metric = _metric({name for values in measured.values() for name in values}, adapter)
    samples = [_sample(entry, measured.get(place, {}), metric) for place, entry in reversed(entries.items())]
    times = sorted(filter(None, (entry["result"]["request_datetime"].time for entry in everything)))
    name, scenario = spec["name"].text or folder.name, spec["scenario_spec"]
    perturbed = sum(bool(entry["instance"]["perturbation"]) for entry in everything)
    request = everything[0]["request"].mapping if everything else {}
    log = Log(
        "HELM",
        name.partition(":")[0],
        samples,
        metric=metric,
        model=adapter["model"].label,
        provider=(adapter["model_deployment"].text or "").partition("/")[0] or None,
        start=times[0] if times else None,
        end=times[-1] if times else None,
        decoding=adapter.mapping | request,
        harness={
            "prompt": adapter["instructions"].text,
            "method": adapter["method"].text,
            "shots": adapter["max_train_instances"].count,
        },
        source=(scenario["class_name"].text or "").rpartition(".")[2] or None,
        subset=", ".join(f"{key}={value.shown}" for key, value in scenario["args"].items()) or None,
        cases_run=len({case_id for case_id, _ in measured}) or None,
        settings=Node([spec.raw, adapter.raw]),
        notes=[
            *_splits(samples),
            *([f"Left out: {count(perturbed, 'request')} with altered input."] if perturbed else []),
        ],
    )
    return [log]


def _place(case_id: Node, entry: Node) -> tuple[str, int]:
    return case_id.shown, entry["train_trial_index"].count or 0


def _values(entry: Node) -> dict[str, Node]:
    return {stat["name"]["name"].shown: stat["mean"] for stat in entry["stats"]}


def _metric(names: set[str], adapter: Node) -> str | None:
    by_letter = ("exact_match",) if (adapter["method"].text or "").startswith("multiple_choice") else ()
    preferred = ("chain_of_thought_correctness", *by_letter, *_RATES)
    return next((name for name in preferred if name in names), None)


def _sample(entry: Node, values: dict[str, Node], metric: str | None) -> LoggedSample:
    instance, result = entry["instance"], entry["result"]
    references = instance["references"]
    right = [ref["output"]["text"].shown for ref in references if any(tag.text == "correct" for tag in ref["tags"])]
    options = {letter: option.shown for letter, option in entry["output_mapping"].items()}
    case = Case(
        instance["id"].shown,
        instance["input"]["text"].shown,
        one_or_many([letter for letter, option in options.items() if option in right] or right),
        list(options.values()) or None,
        reported({"split": instance["split"].text, "sub_split": instance["sub_split"].text}),
    )
    completion = result["completions"][0]
    rates = {name: values[name].number for name in _RATES if name in values}
    details: ReplyDetails = {
        "reasoning": completion["thinking"]["text"].text,
        "finish_reason": completion["finish_reason"]["reason"].text,
        "input_tokens": values.get("num_prompt_tokens", Node()).count,
        "output_tokens": values.get("num_output_tokens", Node()).count,
        "latency_s": result["request_time"].amount,
        "time": result["request_datetime"].time,
    }
    return LoggedSample(
        case,
        None if entry["reference_index"] else completion["text"].text,
        LoggedGrade(rates.get(metric or ""), others=without(rates, metric)),
        attempt=entry["train_trial_index"].count or 0,
        request=asking(entry["request"]["prompt"].text),
        error=result["error"].shown or "The request failed." if result["success"].raw is False else None,
        details=details,
    )


def _splits(samples: Sequence[LoggedSample]) -> list[str]:
    sizes = Counter(split for _, split in {(sample.case.id, sample.case.fields.get("split")) for sample in samples})
    parts = listing(f"{split} ({count(size, 'case')})" for split, size in sorted(sizes.items(), key=str))
    return [f"HELM reports each split apart: {parts}. See run.slices('split')."] if len(sizes) > 1 else []
