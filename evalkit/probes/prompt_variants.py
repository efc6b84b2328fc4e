"""The same cases under other prompts or examples: how far does the score range?"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Unpack

from evalkit.analysis.score import score_of
from evalkit.api.workload import Workload
from evalkit.errors import EvalkitError
from evalkit.models.base import Responder
from evalkit.placeholders import check_placeholders
from evalkit.probes.finding import Finding, lost_cases
from evalkit.probes.gaps import AFTER, BEFORE, gap_of, gaps_among, most_telling, pairs_of
from evalkit.probes.variant_runs import ORIGINAL, RunOptions, VariantRuns, graded_rows, seeded
from evalkit.types import Case
from evalkit.wording import count, percent
from evalkit.workload.spec import as_list

_FRAMES = {
    "polite": "Please help with the following.\n\n{}\n\nThank you.",
    "careful": "Read this carefully before you answer.\n\n{}",
    "expert": "You are an expert at tasks like this one.\n\n{}",
    "headed": "### Task\n{}\n\n### Response",
    "tagged": "<task>\n{}\n</task>",
    "urgent": "{}\n\nIt is important that you get this right.",
}
_FRAMES_TRIED = 3
_ORDERS_TRIED = 2


def wording(
    workload: Workload,
    model: Responder | str,
    prompts: Sequence[str] | Mapping[str, str] | None = None,
    *,
    seed: int = 0,
    **options: Unpack[RunOptions],
) -> Finding:
    """The range of scores across prompts that mean the same: yours, as a list or by name, or three stock framings.

    Example:
        >>> workload = ek.Workload("echo", cases=[{"input": "Say hi.", "expected": "hi"}], graders=["exact"])
        >>> finding = ek.probes.wording(workload, ek.Model("local", max_tokens=4), {"brief": "{{ input }} Be brief."})
        >>> list(finding.runs)
        ['original', 'brief']
    """
    probe = VariantRuns(workload, model, options)
    probe.need_prompt()
    if prompts is None:
        chosen = seeded(seed, "wording").sample(list(_FRAMES), _FRAMES_TRIED)
        prompts = {name: _FRAMES[name].format(workload.prompt) for name in chosen}
    if not isinstance(prompts, Mapping):
        prompts = {f"prompt {number}": prompt for number, prompt in enumerate(as_list(prompts), start=1)}
    others = {str(name): prompt for name, prompt in prompts.items() if prompt != workload.prompt}
    if not others or ORIGINAL in others or not all(isinstance(p, str) and p.strip() for p in others.values()):
        raise EvalkitError(
            f"Give at least one prompt besides the workload's own, as text. '{ORIGINAL}' names that one."
        )
    for name, prompt in others.items():
        check_placeholders(prompt, probe.cases, where=f"The prompt '{name}'")
    probe.original()
    for name, prompt in others.items():
        probe.variant(name, prompt=prompt)
    return _range(probe, "Prompt wording", "prompt", "the wording of the prompt")


def examples(workload: Workload, model: Responder | str, *, seed: int = 0, **options: Unpack[RunOptions]) -> Finding:
    """The range of scores with none, one and half of the workload's examples, and with all of them in other orders.

    Example:
        >>> cases, shown = [{"input": "3 + 4?", "expected": "7"}], [("1 + 1?", "2"), ("2 + 3?", "5")]
        >>> workload = ek.Workload("sums", cases=cases, examples=shown, graders=["number"])
        >>> list(ek.probes.examples(workload, ek.Model("local", max_tokens=4)).runs)
        ['original', '0 examples', '1 example', 'order 2, 1']
    """
    probe = VariantRuns(workload, model, options)
    probe.need_prompt()
    if not workload.examples:
        raise EvalkitError("This workload has no examples to vary. Add some with examples=[(input, answer), …].")
    variants = _example_sets(workload.examples, seed)
    probe.original()
    for name, chosen in variants.items():
        probe.variant(name, examples=chosen)
    return _range(probe, "Examples", "example set", "the number or order of the examples")


def _example_sets(given: Sequence[Case], seed: int) -> dict[str, list[Case]]:
    places, chance = list(range(len(given))), seeded(seed, "examples")
    drawn = chance.sample(places, len(places))
    sets = {count(size, "example"): sorted(drawn[:size]) for size in (0, 1, len(given) // 2) if size < len(given)}
    # Reversing always gives a new order; a shuffle of a few may not.
    orders = [places[::-1], *(chance.sample(places, len(places)) for _ in range(20))]
    others = list(dict.fromkeys(tuple(order) for order in orders if order != places))[:_ORDERS_TRIED]
    for number, order in enumerate(others, start=1):
        name = ", ".join(str(place + 1) for place in order) if len(order) <= 6 else f"no. {number}"
        sets[f"order {name}"] = list(order)
    return {name: [given[place] for place in chosen] for name, chosen in sets.items()}


def _range(probe: VariantRuns, title: str, noun: str, cause: str) -> Finding:
    """Every two runs are compared, each pair from the higher score to the lower."""
    runs = probe.runs
    best_first = sorted(runs, key=lambda name: -(score_of(graded_rows(runs[name]))["value"] or 0))
    steps = {f"'{high}' to '{low}'": pairs_of(runs[high], runs[low]) for high, low in combinations(best_first, 2)}
    gaps = gaps_among(steps)
    widest = min(gaps, key=lambda step: gaps[step].change.difference)
    telling = most_telling(gaps)
    flagged = bool(gaps[telling].clear)
    highest, lowest = (percent(gaps[widest].rate(side)) for side in (BEFORE, AFTER))
    if gaps[widest].change.difference:
        meaning = "is more than chance" if flagged else "may be chance"
        span = f"ranged from {lowest} to {highest}. The change from {telling} ({gaps[telling].in_points}) {meaning}"
    else:
        span = f"stayed at {lowest} (a change of {gaps[telling].in_points})"
    from_original = {name: gap_of(pairs_of(runs[ORIGINAL], run)) for name, run in runs.items() if name != ORIGINAL}
    return Finding(
        title,
        headline=f"The score depends on {cause}" if flagged else f"No clear effect of {cause}",
        verdict=f"Across {count(len(runs), noun)}, the pass rate on {count(len(probe.cases), 'case')} {span}.",
        flagged=flagged,
        figure=gaps[telling].change,
        subject=probe.subject,
        runs=runs,
        gaps=from_original,
        shown=lost_cases(from_original),
    )
